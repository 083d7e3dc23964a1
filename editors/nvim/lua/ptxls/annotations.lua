-- Inlay hints and code lenses, which Neovim leaves off until asked.
local guest = require('ptxls.guest')
local server = require('ptxls.server')

local M = {}

--- Neovim 0.11 resolves every lens of a buffer, on screen or not, after each edit.
local MAX_LINES_WITH_OLD_LENSES = 20000
local RETRY_MS = 50

---@param client vim.lsp.Client
---@param buffer integer
function M.enable(client, buffer)
  vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  if not client:supports_method('textDocument/codeLens') then
    return
  elseif vim.lsp.codelens.enable then
    return vim.lsp.codelens.enable(true, { bufnr = buffer })
  elseif vim.api.nvim_buf_line_count(buffer) > MAX_LINES_WITH_OLD_LENSES then
    return
  end
  -- Neovim 0.11 does not refresh lenses by itself.
  local function refresh()
    vim.lsp.codelens.refresh({ bufnr = buffer }) ---@diagnostic disable-line: deprecated
  end
  local group = vim.api.nvim_create_augroup('ptxls.lenses.' .. buffer, {})
  vim.api.nvim_create_autocmd({ 'InsertLeave', 'TextChanged' }, { group = group, buffer = buffer, callback = refresh })
  refresh()
end

--- Neovim draws a line's hints once for each version of the text, so no old answer may be left, or on its way.
---@param client_id integer
function M.refresh_hints(client_id)
  local client = vim.lsp.get_client_by_id(client_id)
  if not client then
    return
  end
  for _, request in pairs(client.requests) do
    if request.method == 'textDocument/inlayHint' and request.type == 'pending' then
      vim.defer_fn(function()
        M.refresh_hints(client_id)
      end, RETRY_MS)
      return
    end
  end
  for buffer in pairs(client.attached_buffers) do
    if vim.lsp.inlay_hint.is_enabled({ bufnr = buffer }) then
      vim.lsp.inlay_hint.enable(false, { bufnr = buffer })
      vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    end
  end
end

---@return string[]
function M.hint_kinds()
  local kinds = vim.tbl_keys(vim.tbl_get(vim.lsp.config.ptxls, 'settings', 'ptxls', 'inlayHints'))
  table.sort(kinds)
  return kinds
end

---@param kind string
function M.toggle_hints(kind)
  if not vim.list_contains(M.hint_kinds(), kind) then
    return server.notify(':PtxHints takes one of ' .. table.concat(M.hint_kinds(), ', '))
  end
  local own_guest = guest.client_of(vim.api.nvim_get_current_buf())
  local client = own_guest or server.client()
  if not client then
    return
  end
  local is_shown = own_guest or vim.lsp.inlay_hint.is_enabled({ bufnr = 0 })
  local is_on = not (is_shown and vim.tbl_get(client.settings, 'ptxls', 'inlayHints', kind))
  client.settings = vim.tbl_deep_extend('force', client.settings, { ptxls = { inlayHints = { [kind] = is_on } } })
  client:notify('workspace/didChangeConfiguration', { settings = client.settings })
  if not own_guest then
    vim.lsp.inlay_hint.enable(true, { bufnr = 0 })
  end
  server.notify(('%s hints are %s'):format(kind, is_on and 'on' or 'off'), vim.log.levels.INFO)
end

return M
