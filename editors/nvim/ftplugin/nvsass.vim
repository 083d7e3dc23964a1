if exists('b:did_ftplugin')
  finish
endif

runtime! ftplugin/ptx.vim
" Wrapped, the encodings at the right would double every line.
setlocal nowrap
let b:undo_ftplugin .= ' | setlocal wrap<'
