-- :PtxSass and :PtxDiff: a source file's SASS, and what its last save changed, each a view.
local server = require('ptxls.server')
local view = require('ptxls.view')

local M = {}

---@class ptxls.Compiled
---@field text string
---@field links ptxls.Link[]
---@field moves ptxls.Move[]
---@field target string
---@field summary string
---@field hasChanged boolean
---@field error string? Why the text is stale.

--- A message that is wider than the screen would wait for a key.
---@param message string
---@param ending string
---@return string
local function fitted(message, ending)
  local room = vim.v.echospace - #'ptxls: ' - #ending
  local is_long = vim.fn.strchars(message) > room
  return (is_long and vim.fn.strcharpart(message, 0, room - 1) .. '…' or message) .. ending
end

---@type ptxls.ViewKind
local SASS = {
  command = 'showSass',
  filetype = 'nvsass',
  extension = 'nvsass',
  takes_focus = false,
  ---@param compiled ptxls.Compiled
  content_of = function(compiled)
    if compiled.error then
      server.notify(compiled.error)
    else
      server.notify(fitted(compiled.summary, compiled.hasChanged and ' (:PtxDiff)' or ''), vim.log.levels.INFO)
    end
    local status = compiled.error and 'STALE: ' .. compiled.error or compiled.target .. ': ' .. compiled.summary
    return { text = compiled.text, source_map = compiled.links, moves = compiled.moves, status = status }
  end,
}

--- Its source is the view of the SASS, so it is made afresh when that is.
---@type ptxls.ViewKind
local CHANGES = {
  command = 'showChanges',
  filetype = 'diff',
  extension = 'diff',
  takes_focus = false,
  split = 'below',
  ---@param changes { text: string, links: ptxls.Link[] }
  content_of = function(changes)
    return { text = changes.text, source_map = changes.links }
  end,
}

--- A target alone keeps the last flags, and flags alone the last target.
---@param arguments string A target, flags, or both.
---@param forgets boolean Whether to start from no target and no flags.
function M.show_sass(arguments, forgets)
  local shown = view.around(SASS, vim.api.nvim_get_current_buf())
  local buffer = shown and shown.origin.buffer or vim.api.nvim_get_current_buf()
  if vim.bo[buffer].buftype ~= '' or vim.fn.filereadable(vim.api.nvim_buf_get_name(buffer)) == 0 then
    return server.notify(':PtxSass compiles a saved .cu or .ptx file')
  end
  local last = not forgets and vim.b[buffer].ptxls_compile_options or {}
  local target, flags = arguments:match('^(sm_%w+)%s*(.*)$')
  flags = flags or arguments
  local options = { target = target or last.target, flags = flags ~= '' and flags or last.flags }
  vim.b[buffer].ptxls_compile_options = options
  local message = vim.bo[buffer].modified and 'compiling the file as it was last saved…' or 'compiling…'
  server.notify(message, vim.log.levels.INFO)
  view.show(SASS, { buffer = buffer, options = options })
end

function M.show_changes()
  local shown = view.around(SASS, vim.api.nvim_get_current_buf())
  if not shown then
    return server.notify(':PtxDiff compares two builds of :PtxSass, so run that first')
  end
  view.show(CHANGES, { buffer = shown.buffer })
end

---@return string[]
function M.targets()
  local client = server.client()
  local params = { command = 'ptxls.listCompileTargets', arguments = { 'untitled:' } }
  local response = client and client:request_sync('workspace/executeCommand', params)
  return response and response.result or {}
end

return M
