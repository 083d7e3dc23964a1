-- lazy.nvim's build step. It ends a shell command after two minutes, which is too soon for a release build.
local checkout = vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h:h')
if vim.fn.executable('cargo') == 0 then
  error('Building ptxls needs Rust, and `cargo` is not on PATH', 0)
end

---@type string[]
local unshown = {}
---@type integer?
local status
local build = vim.system({ 'cargo', 'build', '--release', '--locked', '--bin', 'ptxls', '--target-dir', 'target' }, {
  cwd = checkout,
  text = true,
  stderr = function(_, text)
    unshown[#unshown + 1] = text and vim.trim(text)
  end,
}, function(result)
  status = result.signal == 0 and result.code or -1
end)

while not status or #unshown > 0 do
  -- lazy.nvim resumes its tasks without a pause, which would take a core from the compiler.
  vim.uv.sleep(10)
  if coroutine.yield(table.remove(unshown, 1)) == 'abort' then
    build:kill('sigterm')
  end
end
if status ~= 0 then
  error('`cargo build` failed', 0)
end
