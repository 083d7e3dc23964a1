-- The PTXPlus of a listing, in a split that follows its edits and its cursor.
local scratch = require('ptxls.scratch')
local server = require('ptxls.server')

local M = {}

---@class ptxls.LineMapping Lines count from 0, and ends are inclusive.
---@field sassLine integer
---@field sassEndLine integer
---@field line integer
---@field endLine integer

---@class ptxls.Translation
---@field text string
---@field lineMap ptxls.LineMapping[]
---@field line integer?
---@field notes string[]

---@class ptxls.View
---@field listing integer
---@field buffer integer
---@field position lsp.Position? Chooses the image of a dump.
---@field line_map ptxls.LineMapping[]
---@field cancel_refresh fun()?

local REFRESH_DELAY_MS = 200
local namespace = vim.api.nvim_create_namespace('ptxls.translation')
vim.api.nvim_set_hl(0, 'PtxlsMatch', { link = 'Visual', default = true })

--- By the listing's buffer.
---@type table<integer, ptxls.View>
local views = {}

---@param view ptxls.View
local function clear_highlights(view)
  for _, buffer in ipairs({ view.listing, view.buffer }) do
    if vim.api.nvim_buf_is_loaded(buffer) then
      vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
    end
  end
end

---@param buffer integer
---@param first integer
---@param last integer
local function highlight(buffer, first, last)
  last = math.min(last, vim.api.nvim_buf_line_count(buffer) - 1)
  if first > last then
    return
  end
  for line = first, last do
    vim.api.nvim_buf_set_extmark(buffer, namespace, line, 0, { line_hl_group = 'PtxlsMatch' })
  end
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    vim.api.nvim_win_set_cursor(window, { first + 1, 0 })
  end
end

--- Highlights, on the other side, the lines that match the one under the cursor.
---@param view ptxls.View
local function follow_cursor(view)
  clear_highlights(view)
  local current, line = vim.api.nvim_get_current_buf(), vim.fn.line('.') - 1
  for _, mapping in ipairs(view.line_map) do
    if current == view.listing and mapping.sassLine <= line and line <= mapping.sassEndLine then
      return highlight(view.buffer, mapping.line, mapping.endLine)
    elseif current == view.buffer and mapping.line <= line and line <= mapping.endLine then
      return highlight(view.listing, mapping.sassLine, mapping.sassEndLine)
    end
  end
end

---@param view ptxls.View
---@param text string
---@param line_map ptxls.LineMapping[]
local function update(view, text, line_map)
  view.line_map = line_map
  scratch.fill(view.buffer, text)
  follow_cursor(view)
end

---@param view ptxls.View
local function cancel_refresh(view)
  if view.cancel_refresh then
    view.cancel_refresh()
    view.cancel_refresh = nil
  end
end

---@param view ptxls.View
local function schedule_refresh(view)
  cancel_refresh(view)
  local is_wanted = true
  view.cancel_refresh = function()
    is_wanted = false
  end
  vim.defer_fn(function()
    if not (is_wanted and vim.api.nvim_buf_is_loaded(view.listing)) then
      return
    end
    view.cancel_refresh = server.execute({
      command = 'showPtxPlus',
      buffer = view.listing,
      arguments = { view.position },
      on_result = function(translation)
        update(view, translation.text, translation.lineMap)
      end,
      on_error = function(message)
        update(view, '// ' .. message:gsub('\n', '\n// '), {})
      end,
    })
  end, REFRESH_DELAY_MS)
end

---@param listing integer
---@return ptxls.View
local function create(listing)
  local buffer = scratch.create(vim.api.nvim_buf_get_name(listing), 'ptx', 'ptxplus', '')
  ---@type ptxls.View
  local view = { listing = listing, buffer = buffer, line_map = {} }
  views[listing] = view

  local group = vim.api.nvim_create_augroup('ptxls.translation.' .. listing, {})
  ---@param events string[]
  ---@param on integer
  ---@param action fun(view: ptxls.View)
  local function listen(events, on, action)
    vim.api.nvim_create_autocmd(events, {
      group = group,
      buffer = on,
      callback = function()
        action(view)
      end,
    })
  end
  listen({ 'CursorMoved', 'CursorMovedI' }, listing, follow_cursor)
  listen({ 'CursorMoved' }, buffer, follow_cursor)
  listen({ 'TextChanged', 'TextChangedI', 'BufReadPost' }, listing, schedule_refresh)
  listen({ 'BufWipeout' }, buffer, function()
    cancel_refresh(view)
    clear_highlights(view)
    views[listing] = nil
    vim.api.nvim_del_augroup_by_id(group)
  end)
  return view
end

---@param buffer integer A listing, or its translation.
---@param position lsp.Position? Without one, every image is translated.
function M.show(buffer, position)
  for _, view in pairs(views) do
    if view.buffer == buffer then
      return schedule_refresh(view)
    end
  end
  server.execute({
    command = 'showPtxPlus',
    buffer = buffer,
    arguments = { position },
    ---@param translation ptxls.Translation
    on_result = function(translation)
      if not vim.api.nvim_buf_is_loaded(buffer) then
        return
      end
      local view = views[buffer] or create(buffer)
      view.position = position
      cancel_refresh(view)
      scratch.fill(view.buffer, translation.text)
      local window = vim.fn.bufwinid(view.buffer)
      window = window > 0 and window or scratch.open_beside(view.buffer, buffer)
      local line = math.min((translation.line or 0) + 1, vim.api.nvim_buf_line_count(view.buffer))
      vim.api.nvim_win_set_cursor(window, { line, 0 })
      view.line_map = translation.lineMap
      follow_cursor(view)
      server.client(view.buffer)
      if #translation.notes > 0 then
        server.notify(table.concat(translation.notes, '\n'), vim.log.levels.INFO)
      end
    end,
  })
end

return M
