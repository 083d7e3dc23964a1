-- :checkhealth ptxls
local M = {}

local function check_program()
  local command = vim.lsp.config.ptxls.cmd
  if type(command) ~= 'table' then
    return vim.health.info('the server is started by a function of your configuration')
  elseif vim.fn.executable(command[1]) == 0 then
    return vim.health.error(('the server `%s` was not found'):format(command[1]), {
      ('Run `cargo build --release` in %s, and restart Neovim.'):format(require('ptxls.paths').repository),
      "Or put ptxls on PATH, or name it: vim.lsp.config('ptxls', { cmd = { '/path/to/ptxls' } })",
    })
  end
  local run = vim.system({ command[1], '--version' }, { text = true }):wait(30000)
  if run.code == 0 then
    vim.health.ok(('%s (%s)'):format(vim.trim(run.stdout), vim.fn.exepath(command[1])))
  else
    vim.health.error(('`%s --version` failed: %s'):format(command[1], run.stderr))
  end
end

---@param name string
---@param first_buffer string
local function check_client(name, first_buffer)
  local client = vim.lsp.get_clients({ name = name })[1]
  if client then
    vim.health.ok(('%s is running, on %d buffer(s)'):format(name, vim.tbl_count(client.attached_buffers)))
  else
    vim.health.info(('%s is not running; it starts with the first %s'):format(name, first_buffer))
  end
end

function M.check()
  vim.health.start('ptxls')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('Neovim 0.11 or later is needed')
  end
  check_program()
  check_client('ptxls', 'ptx or nvsass buffer')
  check_client(require('ptxls.guest').NAME, 'C++ or Python buffer that has inline PTX')
end

return M
