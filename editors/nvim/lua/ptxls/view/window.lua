-- Puts a view on screen, and links its cursor to its source's.
local cursors = require('ptxls.cursors')
local server = require('ptxls.server')

local M = {}

---@param view ptxls.View
---@param stays boolean? Whether the other side's cursor stays where it is.
function M.follow_cursor(view, stays)
  cursors.follow({ source = view.origin.buffer, view = view.buffer }, view.content.source_map or {}, stays)
end

--- While the cursor stays on its line, the other side stays where the reader has put it.
---@param view ptxls.View
function M.cursor_moved(view)
  local place = ('%d %d'):format(vim.api.nvim_get_current_buf(), vim.fn.line('.'))
  M.follow_cursor(view, place == view.followed)
  view.followed = place
end

---@param view ptxls.View
---@return integer window
local function window_of(view)
  local window = vim.fn.bufwinid(view.buffer)
  if window > 0 then
    return window
  elseif view.origin.buffer then
    -- The source may have left the screen meanwhile.
    local beside = math.max(vim.fn.bufwinid(view.origin.buffer), 0)
    window = vim.api.nvim_open_win(view.buffer, false, { split = view.kind.split or 'right', win = beside })
    vim.wo[window][0].wrap = false
    vim.wo[window][0].winbar = view.content.status and "%{get(b:, 'ptxls_status', '')}%<" or ''
    return window
  end
  vim.api.nvim_set_current_buf(view.buffer)
  return vim.api.nvim_get_current_win()
end

---@param view ptxls.View
function M.reveal(view)
  local keeps_place = view.content.moves ~= nil and vim.fn.bufwinid(view.buffer) > 0
  local window = window_of(view)
  if not keeps_place then
    cursors.place(window, view.content.line or 0)
  end
  if view.kind.takes_focus then
    vim.api.nvim_set_current_win(window)
    vim.cmd('normal! zt')
  end
  M.follow_cursor(view, keeps_place)
  if not view.content.status then
    -- This clears any message that asked the user to wait.
    vim.api.nvim_echo({}, false, {})
  end
  if view.content.notes and #view.content.notes > 0 then
    server.notify(table.concat(view.content.notes, '\n'), vim.log.levels.INFO)
  end
end

return M
