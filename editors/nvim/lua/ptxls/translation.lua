-- The PTXPlus of a listing, as a view.
local view = require('ptxls.view')

local M = {}

---@class ptxls.Translation
---@field text string
---@field lineMap { sassLine: integer, sassEndLine: integer, line: integer, endLine: integer }[]
---@field line integer?
---@field notes string[]

---@type ptxls.ViewKind
local TRANSLATION = {
  command = 'showPtxPlus',
  filetype = 'ptx',
  extension = 'ptxplus',
  takes_focus = false,
  ---@param translation ptxls.Translation
  content_of = function(translation)
    local source_map = vim.tbl_map(function(row)
      return {
        source = { first = row.sassLine, last = row.sassEndLine },
        view = { first = row.line, last = row.endLine },
      }
    end, translation.lineMap)
    return { text = translation.text, source_map = source_map, line = translation.line, notes = translation.notes }
  end,
}

---@param buffer integer A listing, or its translation.
---@param position lsp.Position? Without one, every image is translated.
function M.show(buffer, position)
  view.show(TRANSLATION, { buffer = buffer, position = position })
end

return M
