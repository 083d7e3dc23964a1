-- Asks the server for a view's text, and puts the answer or the failure in its buffer.
local anchor = require('ptxls.anchor')
local cursors = require('ptxls.cursors')
local follow = require('ptxls.follow')
local registry = require('ptxls.view.registry')
local server = require('ptxls.server')
local window = require('ptxls.view.window')

local M = {}

---@param kind ptxls.ViewKind
---@param origin ptxls.Origin
---@param name string That of the view's buffer, to which the server gives the binary's symbols and lines.
---@param on_content fun(content: ptxls.Content)
---@param on_error fun(message: string)? By default, the user is told.
---@param on_cancel fun()?
---@return fun()? cancel
function M.derive(kind, origin, name, on_content, on_error, on_cancel)
  local choice = vim.tbl_extend('force', origin.part or origin.options or {}, { view = name })
  return server.execute({
    command = kind.command,
    buffer = origin.buffer,
    arguments = origin.path and { vim.uri_from_fname(origin.path), choice }
      or { origin.options and choice or origin.position },
    on_result = function(result)
      on_content(kind.content_of(result))
    end,
    on_error = on_error,
    on_cancel = on_cancel,
  })
end

---@param view ptxls.View
---@param content ptxls.Content
function M.fill(view, content)
  local put_back = cursors.keep_place(view.buffer, content ~= view.content and content.moves or {})
  view.content = content
  vim.bo[view.buffer].modifiable = true
  vim.api.nvim_buf_set_lines(view.buffer, 0, -1, false, vim.split(content.text:gsub('\r?\n$', ''), '\r?\n'))
  vim.bo[view.buffer].modifiable = false
  put_back()
  vim.b[view.buffer].ptxls_status = content.status
  -- Neovim reports changes only in the current buffer, and a view can be the source of another.
  vim.api.nvim_exec_autocmds('TextChanged', { buffer = view.buffer, modeline = false })
end

---@param view ptxls.View
---@param content ptxls.Content
local function update(view, content)
  local open = view.open
  view.open = nil
  if open then
    return open(content)
  end
  M.fill(view, content)
  window.follow_cursor(view, content.moves ~= nil)
end

--- A view that has never opened goes away. Any other says what failed.
---@param view ptxls.View
---@param message string
local function fail(view, message)
  if view.open then
    server.notify(message)
  end
  if view.open and view.content.text == '' then
    vim.api.nvim_buf_delete(view.buffer, { force = true })
  elseif view.kind.stale then
    -- Without a bar, the mark may be off the screen.
    if view.origin.path then
      server.notify(('%s is stale, since %s'):format(vim.fs.basename(view.name), message), vim.log.levels.WARN)
    end
    update(view, view.kind.stale(view.content, message))
  else
    update(view, { text = '// ' .. message:gsub('\n', '\n// ') })
  end
end

---@param view ptxls.View
function M.now(view)
  local origin = view.origin
  if origin.position then
    origin.position = anchor.follow(origin.buffer, origin.position, view.anchor)
  end
  view.cancel_refresh = M.derive(view.kind, view.origin, view.name, function(content)
    update(view, content)
  end, function(message)
    fail(view, message)
  end, view.kind.work and function()
    fail(view, ('the %s was cancelled'):format(view.kind.work))
  end)
end

---@param view ptxls.View
function M.soon(view)
  follow.soon(view, function()
    if registry.is_loaded(view.buffer) and (view.origin.path or registry.is_loaded(view.origin.buffer)) then
      M.now(view)
    end
  end)
end

return M
