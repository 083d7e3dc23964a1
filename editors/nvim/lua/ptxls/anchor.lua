-- An anchor is a mark that keeps a position on its line when lines above it come or go.
local M = {}

local namespace = vim.api.nvim_create_namespace('ptxls.anchors')

---@param buffer integer
---@param position lsp.Position
---@param id integer? An anchor to move, in place of a new one.
---@return integer id
function M.set(buffer, position, id)
  return vim.api.nvim_buf_set_extmark(
    buffer,
    namespace,
    position.line,
    0,
    { id = id, invalidate = true, strict = false }
  )
end

--- Where the position is now. It stays as it was if its line has been deleted.
---@param buffer integer
---@param position lsp.Position
---@param id integer
---@return lsp.Position
function M.follow(buffer, position, id)
  local mark = vim.api.nvim_buf_get_extmark_by_id(buffer, namespace, id, { details = true })
  return mark[1] and not mark[3].invalid and { line = mark[1], character = position.character } or position
end

return M
