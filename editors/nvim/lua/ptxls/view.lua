-- A view is a read-only buffer that the server derives from another buffer or a binary, its source. This makes views,
-- listens for what should refresh them, and restores them on :edit.
local anchor = require('ptxls.anchor')
local cursors = require('ptxls.cursors')
local follow = require('ptxls.follow')
local refresh = require('ptxls.view.refresh')
local registry = require('ptxls.view.registry')
local server = require('ptxls.server')
local window = require('ptxls.view.window')

local views, is_loaded, find = registry.views, registry.is_loaded, registry.find

local M = {}

--- Makes the buffer a view. That is needed again after :bdelete, which resets its options.
---@param view ptxls.View
---@param content ptxls.Content
local function set_up(view, content)
  local options = vim.bo[view.buffer]
  options.buftype, options.swapfile, options.undolevels = 'nofile', false, -1
  options.bufhidden = view.origin.buffer and 'wipe' or 'hide'
  options.buflisted = view.origin.path ~= nil
  refresh.fill(view, content)
  options.filetype = view.kind.filetype
  if server.serves(view.buffer) then
    server.client(view.buffer)
  end
end

--- Neovim empties a buffer to read it again. The old text keeps the cursor's place until the new one comes.
---@param view ptxls.View
local function restore(view)
  set_up(view, view.content)
  refresh.soon(view)
end

local names_given = 0

--- Neovim sends a buffer's name as its URI, so it must be one.
---@param kind ptxls.ViewKind
---@param origin ptxls.Origin
---@return string
local function new_name(kind, origin)
  local words = { vim.fn.fnamemodify(origin.path or vim.api.nvim_buf_get_name(origin.buffer), ':t:r') }
  words[#words + 1] = origin.part and origin.part.target
  if origin.part and origin.part.name then
    table.insert(words, 1, origin.part.name)
  end
  names_given = names_given + 1
  local stem = table.concat(words, '.'):gsub('[^%w._-]', '_')
  return ('ptxls://view/%d/%s.%s'):format(names_given, stem, kind.extension)
end

---@param kind ptxls.ViewKind
---@param origin ptxls.Origin
---@param name string
---@return ptxls.View
local function create(kind, origin, name)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buffer, name)
  ---@type ptxls.View
  local view = { kind = kind, origin = origin, name = name, buffer = buffer, content = { text = '' } }
  views[buffer] = view

  local group = vim.api.nvim_create_augroup('ptxls.view.' .. buffer, {})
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
  if origin.buffer then
    listen({ 'CursorMoved', 'CursorMovedI' }, origin.buffer, window.cursor_moved)
    listen(origin.options and { 'BufReadPost', 'BufWritePost' } or follow.EDITS, origin.buffer, refresh.soon)
  end
  if kind.may_depend_on then
    vim.api.nvim_create_autocmd('BufWritePost', {
      group = group,
      callback = function(event)
        if is_loaded(origin.buffer) and kind.may_depend_on(origin.buffer, event.buf) then
          refresh.soon(view)
        end
      end,
    })
  end
  listen({ 'CursorMoved' }, buffer, window.cursor_moved)
  listen({ 'BufReadCmd' }, buffer, restore)
  listen({ 'BufUnload' }, buffer, follow.cancel)
  listen({ 'BufWipeout' }, buffer, function()
    cursors.clear({ source = view.origin.buffer, view = buffer })
    views[buffer] = nil
    vim.api.nvim_del_augroup_by_id(group)
  end)
  return view
end

---@param view ptxls.View
---@param origin ptxls.Origin
---@param content ptxls.Content
local function present(view, origin, content)
  vim.fn.bufload(view.buffer)
  follow.cancel(view)
  view.origin = origin
  if origin.position then
    view.anchor = anchor.set(origin.buffer, origin.position, view.anchor)
  end
  set_up(view, content)
  window.reveal(view)
end

--- The view listens for saves from the start, so that one during the compile starts it again with the same options.
---@param view ptxls.View
---@param origin ptxls.Origin
local function compile(view, origin)
  follow.cancel(view)
  view.origin = origin
  view.open = function(content)
    if is_loaded(origin.buffer) then
      present(view, origin, content)
    elseif view.content.text == '' then
      vim.api.nvim_buf_delete(view.buffer, { force = true })
    end
  end
  refresh.now(view)
end

--- The server asks for this when a binary was built again, or a listing's PTX, ELF or settings have changed.
---@param uri string
function M.refresh_all_of(uri)
  for _, view in pairs(views) do
    local source, path = view.origin.buffer, view.origin.path
    local own = path and vim.uri_from_fname(path) or source and is_loaded(source) and vim.uri_from_bufnr(source)
    -- The server may spell a URI another way than it was given.
    if own and vim.uri_decode(own) == vim.uri_decode(uri) and is_loaded(view.buffer) and not view.origin.options then
      refresh.soon(view)
    end
  end
end

--- The view of this kind that a buffer has, is, or was derived from.
---@param kind ptxls.ViewKind
---@param buffer integer?
---@return ptxls.View?
function M.around(kind, buffer)
  local own = views[buffer]
  if own then
    return own.kind == kind and own or own.origin.buffer and M.around(kind, own.origin.buffer)
  end
  return find(kind, { buffer = buffer })
end

--- If the server fails, the user is told and no view opens. Within a view of the same kind, this refreshes that view.
---@param kind ptxls.ViewKind
---@param origin ptxls.Origin
---@return fun()? cancel
function M.show(kind, origin)
  local current = views[origin.buffer]
  if current and current.kind == kind then
    refresh.soon(current)
    return nil
  end
  local known = find(kind, origin)
  local name = known and known.name or new_name(kind, origin)
  if origin.options then
    compile(known or create(kind, origin, name), origin)
    return nil
  end
  return refresh.derive(kind, origin, name, function(content)
    if origin.path or is_loaded(origin.buffer) then
      present(find(kind, origin) or create(kind, origin, name), origin, content)
    end
  end)
end

return M
