autocmd BufRead,BufNewFile *.vspec setlocal filetype=vspec
