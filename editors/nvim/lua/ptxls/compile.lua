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

--- An included file can have any name, so one with no file type counts too.
local INCLUDED_FILETYPES = { 'c', 'cpp', 'cuda', '' }
--- Neovim takes some of these for other languages.
local INCLUDED_EXTENSIONS = { 'h', 'hh', 'hpp', 'hxx', 'cu', 'cuh', 'inc', 'inl', 'ipp', 'tpp', 'tcc', 'def' }

---@param source integer
---@param saved integer
---@return boolean
local function may_depend_on(source, saved)
  local name = vim.fs.basename(vim.api.nvim_buf_get_name(saved))
  local may_be_read = name == 'compile_commands.json'
    or vim.list_contains(INCLUDED_FILETYPES, vim.bo[saved].filetype)
    or vim.list_contains(INCLUDED_EXTENSIONS, vim.fn.fnamemodify(name, ':e'):lower())
  return may_be_read and not vim.endswith(vim.api.nvim_buf_get_name(source), '.ptx')
end

--- The server keeps the second line for such a notice, so no link moves.
---@param last ptxls.Content
---@param reason string
---@return ptxls.Content
local function stale(last, reason)
  reason = reason:gsub('%s+', ' ')
  local lines = vim.split(last.text, '\n', { trimempty = true })
  lines[2] = ('// %s, since %s'):format(#lines > 2 and 'STALE' or 'No SASS', reason)
  return { text = table.concat(lines, '\n'), source_map = last.source_map, moves = {}, status = 'STALE: ' .. reason }
end

---@type ptxls.ViewKind
local SASS = {
  command = 'showSass',
  filetype = 'nvsass',
  extension = 'nvsass',
  takes_focus = false,
  may_depend_on = may_depend_on,
  work = 'compile',
  stale = stale,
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
