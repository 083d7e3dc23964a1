-- Usage: nvim -l editors/nvim/tests/run.lua [PART OF A TEST'S NAME]
local here = vim.fn.fnamemodify(arg[0], ':p:h')
package.path = vim.fs.joinpath(here, '?.lua') .. ';' .. package.path

require('files')
require('features')
require('compile')
require('inline')
require('tuning')
require('build_step')
require('suite').exit()
