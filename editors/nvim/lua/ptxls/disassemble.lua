-- The listing of a binary, which the server gets from the user's cuobjdump or nvdisasm.
local scratch = require('ptxls.scratch')
local server = require('ptxls.server')

local M = {}

---@param path string
function M.open(path)
  if path == '' then
    return server.notify(':PtxDisassemble needs a file')
  end
  server.notify(('disassembling %s…'):format(vim.fs.basename(path)), vim.log.levels.INFO)
  server.execute({
    command = 'disassemble',
    arguments = { vim.uri_from_fname(vim.fn.fnamemodify(path, ':p')) },
    ---@param listing { text: string }
    on_result = function(listing)
      local buffer = scratch.create(path, 'nvsass', 'nvsass', listing.text)
      vim.bo[buffer].buflisted = true
      vim.api.nvim_set_current_buf(buffer)
      -- A dump starts with pages of ELF tables.
      vim.fn.search([[^\s*Function : ]], 'cW')
      vim.cmd('normal! zt')
      vim.api.nvim_echo({}, false, {})
      server.client(buffer)
    end,
  })
end

return M
