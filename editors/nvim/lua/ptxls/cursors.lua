-- Links the cursors of a view and its source, and keeps the reader's place when a view's text is replaced.
local M = {}

--- Lines count from 0, and both ends are included.
---@alias ptxls.Lines { first: integer, last: integer }

--- Says that some lines of a view come from some lines of its source.
---@alias ptxls.Link { source: ptxls.Lines, view: ptxls.Lines }

--- A line of a view's last text, and where it is in the new one. The lines below it moved as far.
---@alias ptxls.Move [integer, integer]

---@alias ptxls.Buffers { source: integer?, view: integer }

local highlights = vim.api.nvim_create_namespace('ptxls.view.highlights')
vim.api.nvim_set_hl(0, 'PtxlsMatch', { link = 'Visual', default = true })

---@param buffers ptxls.Buffers
function M.clear(buffers)
  for _, buffer in pairs(buffers) do
    if vim.api.nvim_buf_is_loaded(buffer) then
      vim.api.nvim_buf_clear_namespace(buffer, highlights, 0, -1)
    end
  end
end

---@param buffer integer
---@param lines ptxls.Lines
local function highlight(buffer, lines)
  -- The source may have become shorter since the map was made.
  for line = lines.first, math.min(lines.last, vim.api.nvim_buf_line_count(buffer) - 1) do
    vim.api.nvim_buf_set_extmark(buffer, highlights, line, 0, { line_hl_group = 'PtxlsMatch' })
  end
end

---@param window integer
---@param line integer
function M.place(window, line)
  local line_count = vim.api.nvim_buf_line_count(vim.api.nvim_win_get_buf(window))
  vim.api.nvim_win_set_cursor(window, { math.min(line + 1, line_count), 0 })
end

--- Highlights the lines on the other side that are linked to the cursor's, and brings the first of them on screen.
---@param buffers ptxls.Buffers
---@param source_map ptxls.Link[]
---@param stays boolean? Whether it only highlights.
function M.follow(buffers, source_map, stays)
  local current, line = vim.api.nvim_get_current_buf(), vim.fn.line('.') - 1
  local from = current == buffers.view and 'view' or 'source'
  local to = from == 'view' and 'source' or 'view'
  local other = buffers[to]
  if current ~= buffers[from] or not (other and vim.api.nvim_buf_is_loaded(other)) then
    return
  end
  M.clear(buffers)
  local links = vim.tbl_filter(function(link)
    return link[from].first <= line and line <= link[from].last
  end, source_map)
  for _, link in ipairs(links) do
    highlight(other, link[to])
  end
  for _, window in ipairs(links[1] and not stays and vim.fn.win_findbuf(other) or {}) do
    M.place(window, links[1][to].first)
  end
end

--- Notes what the buffer's windows show now. The result shows the same lines in the new text.
---@param buffer integer
---@param moves ptxls.Move[] In order.
---@return fun()
function M.keep_place(buffer, moves)
  local places = {}
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    local place, shift = vim.api.nvim_win_call(window, vim.fn.winsaveview), 0
    for _, move in ipairs(moves) do
      shift = move[1] < place.lnum and move[2] - move[1] or shift
    end
    place.lnum, place.topline = place.lnum + shift, math.max(place.topline + shift, 1)
    places[window] = place
  end
  return function()
    for window, place in pairs(places) do
      vim.api.nvim_win_call(window, function()
        vim.fn.winrestview(place)
      end)
    end
  end
end

return M
