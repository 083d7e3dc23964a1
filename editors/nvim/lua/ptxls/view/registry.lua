-- What a view is, and which ones exist.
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
---@field work string? What a refresh is called, if the user can cancel it.
---@field stale? fun(last: ptxls.Content, reason: string): ptxls.Content Without it, a failure replaces the text.

---@class ptxls.View: ptxls.Follower
---@field kind ptxls.ViewKind
---@field origin ptxls.Origin
---@field name string
---@field buffer integer
---@field content ptxls.Content
---@field anchor integer? It keeps the origin's position on its line.
---@field open fun(content: ptxls.Content)? While a command waits for a compile, this takes the next content.
---@field followed string? The buffer and the line of the cursor that it last followed.

--- The views, by their own buffers.
---@type table<integer, ptxls.View>
M.views = {}

---@param buffer integer?
---@return boolean
function M.is_loaded(buffer)
  return buffer ~= nil and vim.api.nvim_buf_is_loaded(buffer)
end

---@param kind ptxls.ViewKind
---@param origin ptxls.Origin
---@return ptxls.View?
function M.find(kind, origin)
  for _, view in pairs(M.views) do
    local has_source = view.origin.buffer == origin.buffer and view.origin.path == origin.path
    if view.kind == kind and has_source and vim.deep_equal(view.origin.part, origin.part) then
      return view
    end
  end
end

return M
