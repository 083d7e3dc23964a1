-- Runs each test in an editor of its own, and counts the outcomes.
local Editor = require('editor')

local suite = {}

local counts = { passed = 0, failed = 0, skipped = 0 }

---@param name string
---@param run fun(editor: table)
---@param needs string? An environment variable without which the test is skipped.
function suite.test(name, run, needs)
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

function suite.exit()
  io.write(('neovim: %d passed, %d failed, %d skipped\n'):format(counts.passed, counts.failed, counts.skipped))
  os.exit(counts.failed == 0 and counts.passed > 0 and 0 or 1)
end

return suite
