" Words are told by where they stand, as in the grammar, so no list of settings is kept here.
" Where two rules match at one place, the later wins.
if exists('b:current_syntax')
  finish
endif

syntax iskeyword @,48-57,_,-,.
syntax sync fromstart

syntax match vspecBlock /\<\k\+\ze\%(\s\+\k\+\|\s*"[^"]*"\)\=\s*{/ nextgroup=vspecLabel skipwhite
syntax match vspecLabel /\k\+/ contained
syntax match vspecKey /\<\k\+\ze\s*==\@!/
syntax match vspecOperator /[=+]/ nextgroup=vspecName,@vspecValue skipwhite
syntax match vspecName /\k\+/ contained
syntax match vspecCall /\<\k\+\ze\s*(/
syntax match vspecBoolean /\<\%(true\|false\)\>/
syntax match vspecKeyword /\<let\ze\s\+\k/ nextgroup=vspecLabel skipwhite
syntax match vspecConnective /\<\%(as\|if\|in\|not\|and\|or\)\>\|[=!]=/ contained
syntax region vspecRule matchgroup=vspecKeyword start=/\<when\>\%(\s*=\)\@!/ end=/\ze{\|$/
      \ contains=vspecConnective,vspecComment,@vspecValue
syntax region vspecRule matchgroup=vspecKeyword start=/\<tag\ze\s*["']/ end=/\ze\%(}\|\<tag\s*"\)\|$/
      \ contains=vspecConnective,vspecComment,@vspecValue

syntax match vspecPlaceholder /{[^{}"]*}/ contained
syntax match vspecEscape /\\["\\nt]\|{{\|}}/ contained
syntax region vspecString start=/"/ skip=/\\./ end=/"\|$/ contains=vspecPlaceholder,vspecEscape
syntax region vspecString start=/"""/ skip=/\\./ end=/"\{3,5}/ contains=vspecPlaceholder,vspecEscape
syntax region vspecString start=/'/ end=/'\|$/
syntax region vspecString start=/'''/ end=/'\{3,5}/
syntax cluster vspecValue contains=vspecString,vspecCall,vspecBoolean
syntax match vspecComment /#.*/ contains=@Spell

highlight default link vspecBlock Structure
highlight default link vspecBoolean Boolean
highlight default link vspecCall Function
highlight default link vspecComment Comment
highlight default link vspecConnective Keyword
highlight default link vspecEscape SpecialChar
highlight default link vspecKey Identifier
highlight default link vspecKeyword Keyword
highlight default link vspecLabel Constant
highlight default link vspecOperator Operator
highlight default link vspecPlaceholder Special
highlight default link vspecString String

let b:current_syntax = 'vspec'
