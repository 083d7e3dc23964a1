" PTX and PTXPlus, matched by shape: which instructions exist is the server's knowledge.
if exists('b:current_syntax')
  finish
endif

syntax case match
syntax iskeyword @,48-57,_,$,%

syntax match ptxNumber display /\v<%(0[fF]\x{8}|0[dD]\x{16}|0[xX]\x+U?|0[bB][01]+U?|\d+%(\.\d*)?%([eE][-+]?\d+)?U?)/
syntax match ptxDirective display /\v%(^|[[:space:](,;{])@1<=\.\h\w*%(::\w+)*/
syntax match ptxType display /\v\.%([busf]\d+%(x\d)?|%(bf|tf|ff|bb)\d+%(x\d)?|u?e\dm\d%(x\d)?|pred|v\d)>/
syntax match ptxRegister display /\v\%\k+%(\.%([xyzw]|lo|hi)>)?|\$%(u?[rp]|ofs|o)\d+>%(\.%(lo|hi)>)?/
" The first word of a statement: after the line's start, a label, a guard, a brace or a semicolon.
syntax match ptxOpcode display /\v%(^|[;{]|:@1<!:|\@!?[%$]?[[:alnum:]_.]+\s)@20<=\s*\l[a-z0-9_]*\ze%(\.\w|\s*;|\s+[^,=)[:space:]]|\s*$)/ nextgroup=ptxModifier
syntax match ptxModifier display contained /\v\.\w+%(::\w+)*/ contains=ptxType nextgroup=ptxModifier
syntax match ptxGuard display /\v\@!?\k+%(\.\l+)?/
syntax match ptxLabel display /\v^\s*\k+\ze\s*::@!/
syntax match ptxPreprocessor display /\v^\s*%(#\s*\l+|\@\@DWARF)/
syntax region ptxString display oneline start=/"/ skip=/\\./ end=/"/
syntax match ptxComment display +//.*+ contains=@Spell
syntax region ptxComment start=+/\*+ end=+\*/+ contains=@Spell
syntax sync ccomment ptxComment minlines=50

highlight default link ptxComment Comment
highlight default link ptxDirective PreProc
highlight default link ptxGuard Conditional
highlight default link ptxLabel Label
highlight default link ptxModifier Special
highlight default link ptxNumber Number
highlight default link ptxOpcode Statement
highlight default link ptxPreprocessor PreProc
highlight default link ptxRegister Identifier
highlight default link ptxString String
highlight default link ptxType Type

let b:current_syntax = 'ptx'
