-- A listing as PTXPlus, plain PTX or CUDA C++, each a view.
local view = require('ptxls.view')

local M = {}

---@class ptxls.Translation
---@field text string
---@field lineMap { sassLine: integer, sassEndLine: integer, line: integer, endLine: integer }[]
---@field line integer?
---@field notes string[]

---@param translation ptxls.Translation
---@return ptxls.Content
local function content_of(translation)
  local source_map = vim.tbl_map(function(row)
    return {
      source = { first = row.sassLine, last = row.sassEndLine },
      view = { first = row.line, last = row.endLine },
    }
  end, translation.lineMap)
  return { text = translation.text, source_map = source_map, line = translation.line, notes = translation.notes }
end

---@alias ptxls.Form 'ptxplus'|'ptx'|'cuda'

---@param command string
---@param filetype string
---@param extension string
---@return ptxls.ViewKind
local function kind(command, filetype, extension)
  return { command = command, filetype = filetype, extension = extension, takes_focus = false, content_of = content_of }
end

---@type table<ptxls.Form, ptxls.ViewKind>
local FORMS = {
  ptxplus = kind('showPtxPlus', 'ptx', 'ptxplus'),
  ptx = kind('showPtx', 'ptx', 'ptx'),
  cuda = kind('showCuda', 'cuda', 'cu'),
}

---@param buffer integer A listing, or its translation.
---@param position lsp.Position? Without one, PTXPlus shows every image, and the other forms the first.
---@param form ptxls.Form? By default, PTXPlus.
function M.show(buffer, position, form)
  view.show(FORMS[form or 'ptxplus'], { buffer = buffer, position = position })
end

return M
