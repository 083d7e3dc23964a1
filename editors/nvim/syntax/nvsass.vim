" SASS listings, ELF dumps and whole dumps, matched by shape.
if exists('b:current_syntax')
  finish
endif

syntax include @nvsassPtx <sfile>:p:h/ptx.vim
syntax sync clear

syntax match nvsassNumber display /\v<%(0x\x+|\d+%(\.\d+)?%(e[-+]?\d+)?)>|[-+]%(INF|[QS]?NAN)>/
syntax match nvsassDirective display /\v^\s*%(\/\*\x+\*\/\s+)?\zs\.\h\w*\ze%(\s|$)/
syntax match nvsassLabel display /\v^\s*[.$[:alpha:]_][.$[:alnum:]_]*\ze:\s*$/
syntax match nvsassAttribute display /\v<%(EIATTR|EIFMT|R_CUDA)_\w+/
syntax match nvsassHeading display /\v^\s*%(Fatbin \l+ code:|\=\=\=+$|code for sm_\w+|\d\d-?bit %(elf|ELF):|member .*:$)/
syntax match nvsassHeading display /\v^\s*%(Function\s*:|\.section>|# Kernel:)/ nextgroup=nvsassName skipwhite
syntax match nvsassName display contained /\v[^[:space:],]+/
syntax region nvsassString display oneline start=/"/ end=/"/
syntax match nvsassComment display +//.*\|/\*.\{-}\*/+

" An instruction follows its address, a scheduling prefix, or nothing.
syntax match nvsassInstruction display /\v^\s*%(\{\s*)?%(\@!?U?P\w+\s+)?\u[A-Z0-9_]+%(\.\w+)*%(\s[^;]*)?;/ contains=nvsassGuard,nvsassOpcode
syntax match nvsassInstruction display contained /\v%(\{\s*)?%(\@!?U?P\w+\s+)?\u[^;/]*;?/ contains=nvsassGuard,nvsassOpcode
syntax match nvsassAddress display +/\*\x\{4,}\*/\%(\s*/\*\s*0x\x\+\s*\*/\)\?+ nextgroup=nvsassInstruction,nvsassData skipwhite
syntax match nvsassControl display /\v^\s*%(\[[-BRWYS:0-9]+\]|[-0-9a-f]{2}:[-0-9]:[-0-9]:[-Y]:\x+)/ nextgroup=nvsassAddress,nvsassInstruction skipwhite
syntax match nvsassData display contained /\.\h\w*/
syntax match nvsassGuard display contained /\v\@!?U?P\w+/
syntax match nvsassOpcode display contained /\v<\u\w+/ nextgroup=nvsassModifier,nvsassOperands
syntax match nvsassModifier display contained /\v%(\.\w+)+/ nextgroup=nvsassOperands
syntax match nvsassOperands display contained /\v\s[^;/]*/ contains=nvsassNumber,nvsassRegister,nvsassMemory,nvsassSuffix,nvsassTarget
syntax match nvsassRegister display contained /\v<%(U?[RP]%(\d+[HL]?|[ZT])|[ABC]\d+|SB\d|PR|CC|SR_?\w+%(\.[XYZ]>)?)>/
syntax match nvsassMemory display contained /\v<\l\w*\ze\s*\[/
syntax match nvsassSuffix display contained /\v\.\w+/
syntax match nvsassTarget display contained /`([^)]*)/

" A dump's PTX runs to the next heading.
syntax region nvsassPtx keepend start=/^\s*\.version\s/ end=/\v^\ze%(Fatbin \l+ code:|member .*:$|\s*code for sm_|\.section \.\S+%(\s+\u+)?$)/ contains=@nvsassPtx
syntax sync match nvsassSync grouphere nvsassPtx /\v^\s*%(\.version\s|\.%(reg|loc)\s.*\d|%(\@!?\%\w+\s+)?\l+\.[a-z0-9.]+\s.*;$)/
syntax sync match nvsassSync grouphere NONE /\v^%(Fatbin \l+ code:|\s*\/\*\x{4,}\*\/)/
syntax sync maxlines=200

highlight default link nvsassAddress Comment
highlight default link nvsassAttribute Constant
highlight default link nvsassComment Comment
highlight default link nvsassControl Special
highlight default link nvsassData PreProc
highlight default link nvsassDirective PreProc
highlight default link nvsassGuard Conditional
highlight default link nvsassHeading Title
highlight default link nvsassLabel Label
highlight default link nvsassMemory Type
highlight default link nvsassModifier Special
highlight default link nvsassName Function
highlight default link nvsassNumber Number
highlight default link nvsassOpcode Statement
highlight default link nvsassRegister Identifier
highlight default link nvsassString String
highlight default link nvsassSuffix Special
highlight default link nvsassTarget Label

let b:current_syntax = 'nvsass'
