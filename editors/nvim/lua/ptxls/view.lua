-- A view is a read-only buffer that the server derives from another buffer or a binary, its source. This is the one
-- place that shows views, links their cursors to their sources, refreshes them after edits and restores them on :edit.
local cursors = require('ptxls.cursors')
local server = require('ptxls.server')

local M = {}

--- What a view is made from. It has either a buffer or a path.
---@class ptxls.Origin
---@field buffer integer? The view of a buffer opens beside it, and follows its edits.
---@field path string? The view of a binary opens in the current window.
---@field position lsp.Position? Chooses a part of the buffer, such as one image of a dump.
---@field part ptxls.Part? Chooses a part of the binary.
---@field options { target: string?, flags: string? }? The buffer's file is compiled with these, and again at each save.

--- A field that is missing stands for all. The name is the function's short one.
---@alias ptxls.Part { target: string?, function: string?, name: string? }

---@class ptxls.Content
---@field text string
---@field source_map ptxls.Link[]?
---@field moves ptxls.Move[]? With them, a refresh keeps the reader's place.
---@field status string? It stands in the window's bar.
---@field line integer? The line on which the cursor starts.
---@field notes string[]? The user is told these when the view is shown.

--- A buffer, or a part of a binary, has at most one view of each kind.
---@class ptxls.ViewKind
---@field command string The server's command, which gets the source's URI and the position.
---@field content_of fun(result: any): ptxls.Content
---@field filetype string
---@field extension string
---@field takes_focus boolean
---@field split 'below'? By default it opens to the right of its source.
---@field may_depend_on? fun(source: integer, saved: integer): boolean Whether another buffer's save refreshes it.
---@field stale? fun(last: ptxls.Content, reason: string): ptxls.Content Without it, a failure replaces the text.

---@class ptxls.View
---@field kind ptxls.ViewKind
---@field origin ptxls.Origin
---@field name string
---@field buffer integer
---@field content ptxls.Content
---@field cancel_refresh fun()?
---@field open fun(content: ptxls.Content)? While a command waits for a compile, this takes the next content.
---@field followed string? The buffer and the line of the cursor that it last followed.

local REFRESH_DELAY_MS = 200
--- An anchor is a mark in the source that keeps a view's position on its line. Its id is the view's buffer.
local anchors = vim.api.nvim_create_namespace('ptxls.view.anchors')

--- The views, by their own buffers.
---@type table<integer, ptxls.View>
local views = {}

---@param buffer integer?
---@return boolean
local function is_loaded(buffer)
  return buffer ~= nil and vim.api.nvim_buf_is_loaded(buffer)
end

---@param view ptxls.View
---@param stays boolean? Whether the other side's cursor stays where it is.
local function follow_cursor(view, stays)
  cursors.follow({ source = view.origin.buffer, view = view.buffer }, view.content.source_map or {}, stays)
end

--- While the cursor stays on its line, the other side stays where the reader has put it.
---@param view ptxls.View
local function cursor_moved(view)
  local place = ('%d %d'):format(vim.api.nvim_get_current_buf(), vim.fn.line('.'))
  follow_cursor(view, place == view.followed)
  view.followed = place
end

-- Refreshing

---@param kind ptxls.ViewKind
---@param origin ptxls.Origin
---@param name string That of the view's buffer, to which the server gives the binary's symbols and lines.
---@param on_content fun(content: ptxls.Content)
---@param on_error fun(message: string)? By default, the user is told.
---@param on_cancel fun()?
---@return fun()? cancel
local function derive(kind, origin, name, on_content, on_error, on_cancel)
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
---@param origin ptxls.Origin
local function anchor(view, origin)
  view.origin = origin
  if origin.position then
    local options = { id = view.buffer, invalidate = true, strict = false }
    vim.api.nvim_buf_set_extmark(origin.buffer, anchors, origin.position.line, 0, options)
  end
end

--- Moves the position to its anchor, so that the view stays on the same part when lines above it come or go.
---@param view ptxls.View
local function follow_anchor(view)
  local origin = view.origin
  if origin.position then
    local mark = vim.api.nvim_buf_get_extmark_by_id(origin.buffer, anchors, view.buffer, { details = true })
    if mark[1] and not mark[3].invalid then
      origin.position = { line = mark[1], character = origin.position.character }
    end
  end
end

---@param view ptxls.View
local function cancel_refresh(view)
  if view.cancel_refresh then
    view.cancel_refresh()
    view.cancel_refresh = nil
  end
end

---@param view ptxls.View
---@param content ptxls.Content
local function fill(view, content)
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
  fill(view, content)
  follow_cursor(view, content.moves ~= nil)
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
    update(view, view.kind.stale(view.content, message))
  else
    update(view, { text = '// ' .. message:gsub('\n', '\n// ') })
  end
end

---@param view ptxls.View
local function refresh_now(view)
  follow_anchor(view)
  view.cancel_refresh = derive(view.kind, view.origin, view.name, function(content)
    update(view, content)
  end, function(message)
    fail(view, message)
  end, view.kind.stale and function()
    fail(view, 'the compile was cancelled')
  end)
end

--- Waits for a pause in the typing, and gives way to any later refresh.
---@param view ptxls.View
local function refresh(view)
  cancel_refresh(view)
  local is_wanted = true
  view.cancel_refresh = function()
    is_wanted = false
  end
  vim.defer_fn(function()
    if is_wanted and is_loaded(view.buffer) and (view.origin.path or is_loaded(view.origin.buffer)) then
      refresh_now(view)
    end
  end, REFRESH_DELAY_MS)
end

-- Showing and restoring

--- Makes the buffer a view. That is needed again after :bdelete, which resets its options.
---@param view ptxls.View
---@param content ptxls.Content
local function set_up(view, content)
  local options = vim.bo[view.buffer]
  options.buftype, options.swapfile, options.undolevels = 'nofile', false, -1
  options.bufhidden = view.origin.buffer and 'wipe' or 'hide'
  options.buflisted = view.origin.path ~= nil
  fill(view, content)
  options.filetype = view.kind.filetype
  if server.serves(view.buffer) then
    server.client(view.buffer)
  end
end

--- Neovim empties a buffer to read it again. The old text keeps the cursor's place until the new one comes.
---@param view ptxls.View
local function restore(view)
  set_up(view, view.content)
  refresh(view)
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
    listen({ 'CursorMoved', 'CursorMovedI' }, origin.buffer, cursor_moved)
    local changes = origin.options and { 'BufWritePost' } or { 'TextChanged', 'TextChangedI' }
    listen({ 'BufReadPost', unpack(changes) }, origin.buffer, refresh)
  end
  if kind.may_depend_on then
    vim.api.nvim_create_autocmd('BufWritePost', {
      group = group,
      callback = function(event)
        if is_loaded(origin.buffer) and kind.may_depend_on(origin.buffer, event.buf) then
          refresh(view)
        end
      end,
    })
  end
  listen({ 'CursorMoved' }, buffer, cursor_moved)
  listen({ 'BufReadCmd' }, buffer, restore)
  listen({ 'BufUnload' }, buffer, cancel_refresh)
  listen({ 'BufWipeout' }, buffer, function()
    cursors.clear({ source = view.origin.buffer, view = buffer })
    views[buffer] = nil
    vim.api.nvim_del_augroup_by_id(group)
  end)
  return view
end

---@param kind ptxls.ViewKind
---@param origin ptxls.Origin
---@return ptxls.View?
local function find(kind, origin)
  for _, view in pairs(views) do
    local has_source = view.origin.buffer == origin.buffer and view.origin.path == origin.path
    if view.kind == kind and has_source and vim.deep_equal(view.origin.part, origin.part) then
      return view
    end
  end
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
local function reveal(view)
  local keeps_place = view.content.moves ~= nil and vim.fn.bufwinid(view.buffer) > 0
  local window = window_of(view)
  if not keeps_place then
    cursors.place(window, view.content.line or 0)
  end
  if view.kind.takes_focus then
    vim.api.nvim_set_current_win(window)
    vim.cmd('normal! zt')
  end
  follow_cursor(view, keeps_place)
  if not view.content.status then
    -- This clears any message that asked the user to wait.
    vim.api.nvim_echo({}, false, {})
  end
  if view.content.notes and #view.content.notes > 0 then
    server.notify(table.concat(view.content.notes, '\n'), vim.log.levels.INFO)
  end
end

---@param view ptxls.View
---@param origin ptxls.Origin
---@param content ptxls.Content
local function present(view, origin, content)
  vim.fn.bufload(view.buffer)
  cancel_refresh(view)
  anchor(view, origin)
  set_up(view, content)
  reveal(view)
end

--- The view listens for saves from the start, so that one during the compile starts it again with the same options.
---@param view ptxls.View
---@param origin ptxls.Origin
local function compile(view, origin)
  view.origin = origin
  view.open = function(content)
    if is_loaded(origin.buffer) then
      present(view, origin, content)
    elseif view.content.text == '' then
      vim.api.nvim_buf_delete(view.buffer, { force = true })
    end
  end
  refresh_now(view)
end

--- The server asks for this when a binary was built again, or a listing's PTX, ELF or settings have changed.
---@param uri string
function M.refresh_all_of(uri)
  for _, view in pairs(views) do
    local source, path = view.origin.buffer, view.origin.path
    local own = path and vim.uri_from_fname(path) or source and is_loaded(source) and vim.uri_from_bufnr(source)
    -- The server may spell a URI another way than it was given.
    if own and vim.uri_decode(own) == vim.uri_decode(uri) and is_loaded(view.buffer) and not view.origin.options then
      refresh(view)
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
    refresh(current)
    return nil
  end
  local known = find(kind, origin)
  if known then
    cancel_refresh(known)
  end
  local name = known and known.name or new_name(kind, origin)
  if origin.options then
    compile(known or create(kind, origin, name), origin)
    return nil
  end
  return derive(kind, origin, name, function(content)
    if origin.path or is_loaded(origin.buffer) then
      present(find(kind, origin) or create(kind, origin, name), origin, content)
    end
  end)
end

return M
