if exists('b:did_ftplugin')
  finish
endif
let b:did_ftplugin = 1

setlocal commentstring=//\ %s comments=s1:/*,mb:*,ex:*/,:// iskeyword+=$,% smartindent
let b:undo_ftplugin = 'setlocal commentstring< comments< iskeyword< smartindent<'

" As `ptxls fmt` indents.
if get(g:, 'ptx_recommended_style', 1)
  setlocal expandtab shiftwidth=4 softtabstop=-1
  let b:undo_ftplugin .= ' expandtab< shiftwidth< softtabstop<'
endif
