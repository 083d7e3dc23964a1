-- The listing of a binary, as a view. The server gets it from the user's cuobjdump or nvdisasm.
local server = require('ptxls.server')
local view = require('ptxls.view')

local M = {}

--- A dump starts with pages of ELF tables, which the cursor skips.
---@param listing string
---@return integer
local function first_function_line(listing)
  local offset = listing:find('\n[ \t]*Function : ') or 0
  return select(2, listing:sub(1, offset):gsub('\n', ''))
end

---@type ptxls.ViewKind
local DISASSEMBLY = {
  command = 'disassemble',
  filetype = 'nvsass',
  extension = 'nvsass',
  takes_focus = true,
  ---@param listing { text: string }
  content_of = function(listing)
    return { text = listing.text, line = first_function_line(listing.text) }
  end,
}

---@param path string
function M.open(path)
  if path == '' then
    return server.notify(':PtxDisassemble needs a file')
  end
  server.notify(('disassembling %s…'):format(vim.fs.basename(path)), vim.log.levels.INFO)
  view.show(DISASSEMBLY, { path = vim.fn.fnamemodify(path, ':p') })
end

return M
