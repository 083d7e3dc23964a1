-- Usage: nvim -l editors/nvim/tests/run.lua [PART OF A TEST'S NAME]
local here = vim.fn.fnamemodify(arg[0], ':p:h')
package.path = vim.fs.joinpath(here, '?.lua') .. ';' .. package.path
local Editor = require('editor')

local counts = { passed = 0, failed = 0, skipped = 0 }

--- `needs` is an environment variable without which the test is skipped.
function Test(name, run, needs)
  if not name:find(arg[1] or '', 1, true) then
    return
  end
  local outcome, detail = 'skipped', needs and needs .. ' is not set'
  if not needs or vim.env[needs] then
    local editor = Editor.start()
    local is_passed
    is_passed, detail = pcall(run, editor)
    outcome = is_passed and 'passed' or 'failed'
    editor:stop()
  end
  counts[outcome] = counts[outcome] + 1
  io.write(('%s: %s%s\n'):format(outcome, name, detail and '\n' .. detail or ''))
  io.flush()
end

require('files')
require('features')
io.write(('neovim: %d passed, %d failed, %d skipped\n'):format(counts.passed, counts.failed, counts.skipped))
os.exit(counts.failed == 0 and counts.passed > 0 and 0 or 1)
