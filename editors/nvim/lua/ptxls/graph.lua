-- A function's control flow, as a location list of its blocks or as a view of DOT.
local anchor = require('ptxls.anchor')
local follow = require('ptxls.follow')
local server = require('ptxls.server')
local view = require('ptxls.view')

local M = {}

---@class ptxls.Graph
---@field function string
---@field dot string
---@field blocks { id: integer, title: string, lines: string[], range: lsp.Range, loop: integer? }[]
---@field edges { from: integer, to: integer, isTaken: boolean, isBack: boolean }[]
---@field loops { title: string, figures: string[], header: integer, depth: integer }[]

---@type ptxls.ViewKind
local DOT = {
  command = 'controlFlowGraph',
  filetype = 'dot',
  extension = 'dot',
  takes_focus = true,
  ---@param graph ptxls.Graph
  content_of = function(graph)
    return { text = graph.dot }
  end,
}

---@param buffer integer
---@param graph ptxls.Graph
---@return vim.fn.setqflist.what
local function block_list(buffer, graph)
  local titles, successors, items = {}, {}, {}
  for _, block in ipairs(graph.blocks) do
    titles[block.id], successors[block.id] = block.title, {}
  end
  for _, edge in ipairs(graph.edges) do
    local way = edge.isBack and ' (repeats)' or edge.isTaken and ' (taken)' or ''
    table.insert(successors[edge.from], titles[edge.to] .. way)
  end
  for index, block in ipairs(graph.blocks) do
    local targets = #successors[block.id] > 0 and table.concat(successors[block.id], ', ') or 'end'
    local loop = block.loop and graph.loops[block.loop + 1]
    local text = ('%s%s → %s'):format(('│ '):rep(loop and loop.depth + 1 or 0), block.title, targets)
    if loop and loop.header == block.id then
      text = ('%s  %s: %s'):format(text, loop.title, table.concat(loop.figures, ', '))
    end
    items[index] = { bufnr = buffer, lnum = block.range.start.line + 1, text = text }
  end
  return { title = 'Blocks of ' .. graph['function'], items = items }
end

--- Makes the window's latest list afresh after each edit, for as long as it exists and is the buffer's latest.
---@param buffer integer
---@param position lsp.Position
---@param window integer
local function follow_edits(buffer, position, window)
  local id = vim.fn.getloclist(window, { id = 0 }).id
  local mark = anchor.set(buffer, position, vim.b[buffer].ptxls_blocks_anchor)
  vim.b[buffer].ptxls_blocks_anchor = mark
  local function exists()
    return vim.api.nvim_win_is_valid(window) and vim.fn.getloclist(window, { id = id }).id == id
  end
  ---@param list vim.fn.setqflist.what
  local function replace(list)
    if exists() then
      local current = vim.fn.getloclist(window, { id = id, idx = 0 }).idx
      vim.fn.setloclist(window, {}, 'r', vim.tbl_extend('force', list, { id = id, idx = math.max(current, 1) }))
    end
  end
  ---@type ptxls.Follower
  local follower = {}
  local function refresh()
    if not (exists() and vim.api.nvim_buf_is_loaded(buffer)) then
      return
    end
    position = anchor.follow(buffer, position, mark)
    follower.cancel_refresh = server.execute({
      command = 'controlFlowGraph',
      buffer = buffer,
      arguments = { position },
      on_result = function(graph)
        replace(block_list(buffer, graph))
      end,
      on_error = function(message)
        replace({ title = 'No blocks', items = { { text = message } } })
      end,
    })
  end
  vim.api.nvim_create_autocmd(follow.EDITS, {
    group = vim.api.nvim_create_augroup('ptxls.blocks.' .. buffer, {}),
    buffer = buffer,
    callback = function()
      follow.soon(follower, refresh)
      return not exists()
    end,
  })
end

---@param buffer integer
---@param position lsp.Position
function M.show_blocks(buffer, position)
  server.execute({
    command = 'controlFlowGraph',
    buffer = buffer,
    arguments = { position },
    on_result = function(graph)
      local window = vim.fn.bufwinid(buffer)
      if window > 0 then
        vim.fn.setloclist(window, {}, ' ', block_list(buffer, graph))
        follow_edits(buffer, position, window)
        vim.api.nvim_set_current_win(window)
        vim.cmd.lopen()
      end
    end,
  })
end

---@param buffer integer
---@param position lsp.Position
function M.show_dot(buffer, position)
  view.show(DOT, { buffer = buffer, position = position })
end

return M
