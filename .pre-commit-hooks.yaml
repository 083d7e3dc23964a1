- id: ptxls
  name: ptxls check
  description: Check PTX files, and the inline PTX of C++ and Python.
  entry: ptxls check
  language: rust
  files: (?i)\.(ptx|ptxplus|cu|cuh|c|cc|cpp|cxx|h|hh|hpp|hxx|inc|inl|ipp|tpp|py)$
  # Warnings do not fail the hook, and would otherwise not be shown.
  verbose: true

- id: ptxls-system
  name: ptxls check
  description: Check PTX files, and the inline PTX of C++ and Python, with the ptxls on PATH.
  entry: ptxls check
  language: system
  files: (?i)\.(ptx|ptxplus|cu|cuh|c|cc|cpp|cxx|h|hh|hpp|hxx|inc|inl|ipp|tpp|py)$
  # Warnings do not fail the hook, and would otherwise not be shown.
  verbose: true
