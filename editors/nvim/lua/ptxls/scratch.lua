-- Read-only buffers that show what the server wrote.
local M = {}

---@param buffer integer
---@param text string
function M.fill(buffer, text)
  local lines = vim.split(text:gsub('\r?\n$', ''), '\r?\n')
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].modifiable = false
end

---@param about string The path that it is named after.
---@param filetype string
---@param extension string
---@param text string
---@return integer buffer
function M.create(about, filetype, extension, text)
  local buffer = vim.api.nvim_create_buf(false, true)
  -- Neovim sends the name as the URI, so it must be one.
  local stem = vim.fn.fnamemodify(about, ':t:r'):gsub('[^%w._-]', '_')
  vim.api.nvim_buf_set_name(buffer, ('ptxls://view/%d/%s.%s'):format(buffer, stem, extension))
  vim.bo[buffer].undolevels = -1
  M.fill(buffer, text)
  vim.bo[buffer].filetype = filetype
  return buffer
end

---@param buffer integer
---@param beside integer A buffer, which may have left the screen meanwhile.
---@return integer window
function M.open_beside(buffer, beside)
  local window = vim.fn.bufwinid(beside)
  vim.bo[buffer].bufhidden = 'wipe'
  return vim.api.nvim_open_win(buffer, false, { split = 'right', win = math.max(window, 0) })
end

return M
