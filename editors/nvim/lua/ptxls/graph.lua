-- A function's control flow, as a location list of its blocks or as DOT.
local scratch = require('ptxls.scratch')
local server = require('ptxls.server')

local M = {}

---@class ptxls.Graph
---@field function string
---@field dot string
---@field blocks { id: integer, title: string, lines: string[], range: lsp.Range }[]
---@field edges { from: integer, to: integer, isTaken: boolean }[]

---@param buffer integer
---@param graph ptxls.Graph
local function list_blocks(buffer, graph)
  local titles, successors, items = {}, {}, {}
  for _, block in ipairs(graph.blocks) do
    titles[block.id], successors[block.id] = block.title, {}
  end
  for _, edge in ipairs(graph.edges) do
    table.insert(successors[edge.from], titles[edge.to] .. (edge.isTaken and ' (taken)' or ''))
  end
  for index, block in ipairs(graph.blocks) do
    local targets = #successors[block.id] > 0 and table.concat(successors[block.id], ', ') or 'end'
    local text = ('%s → %s'):format(block.title, targets)
    items[index] = { bufnr = buffer, lnum = block.range.start.line + 1, text = text }
  end
  local window = vim.fn.bufwinid(buffer)
  if window > 0 then
    vim.fn.setloclist(window, {}, ' ', { title = 'Blocks of ' .. graph['function'], items = items })
    vim.api.nvim_set_current_win(window)
    vim.cmd.lopen()
  end
end

---@param buffer integer
---@param position lsp.Position
---@param as_dot boolean
function M.show(buffer, position, as_dot)
  server.execute({
    command = 'controlFlowGraph',
    buffer = buffer,
    arguments = { position },
    ---@param graph ptxls.Graph
    on_result = function(graph)
      if not as_dot then
        return list_blocks(buffer, graph)
      end
      local dot = scratch.create(vim.api.nvim_buf_get_name(buffer), 'dot', 'dot', graph.dot)
      vim.api.nvim_set_current_win(scratch.open_beside(dot, buffer))
    end,
  })
end

return M
