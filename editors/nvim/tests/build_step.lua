-- The step with which lazy.nvim builds the server.
local test = require('suite').test

--- Runs the step in a coroutine, as lazy.nvim does, with a script for `cargo` or with none.
---@param editor table
---@param script string?
---@param reply string? What the step is resumed with.
---@return string log What it yielded, and then `built` or its error.
local function build(editor, script, reply)
  if script then
    editor:write('cargo', '#!/bin/sh\n' .. script .. '\n')
    vim.fn.setfperm(vim.fs.joinpath(editor.folder, 'cargo'), 'rwx------')
  end
  return editor:call(function(folder, path, answer)
    vim.env.PATH = folder
    local step, log = coroutine.create(assert(loadfile(path))), {}
    repeat
      local is_well, text = coroutine.resume(step, answer)
      log[#log + 1] = text or is_well and coroutine.status(step) == 'dead' and 'built' or nil
      vim.wait(1)
    until coroutine.status(step) == 'dead'
    return table.concat(log, '\n')
  end, editor.folder, vim.fs.joinpath(editor.repository, 'editors', 'nvim', 'build.lua'), reply or '')
end

---@param log string
---@param wanted string
local function check(log, wanted)
  assert(log == wanted, ('expected %q, and not %q'):format(wanted, log))
end

test('the build step runs cargo in the checkout, and shows what it says', function(editor)
  local log = build(editor, 'test -f Cargo.lock && echo "$*" >&2')
  check(log, 'build --release --locked --bin ptxls --target-dir target\nbuilt')
end)

test('the build step fails if cargo is missing, fails or is aborted', function(editor)
  check(build(editor), 'Building ptxls needs Rust, and `cargo` is not on PATH')
  check(build(editor, 'echo "error: no linker" >&2; exit 101'), 'error: no linker\n`cargo build` failed')
  check(build(editor, 'exec /bin/sleep 60', 'abort'), '`cargo build` failed')
end)
