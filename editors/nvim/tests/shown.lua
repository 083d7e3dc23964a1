-- What the user sees, as text. Each function runs inside the editor.
local shown = {}

function shown.cursor_line()
  return vim.fn.expand('%:t') .. ': ' .. vim.fn.getline('.')
end

function shown.popup()
  for _, window in ipairs(vim.api.nvim_list_wins()) do
    if vim.api.nvim_win_get_config(window).relative ~= '' then
      return table.concat(vim.fn.getbufline(vim.fn.winbufnr(window), 1, '$'), '\n')
    end
  end
end

--- The text of the nth window.
function shown.window(number)
  return table.concat(vim.fn.getbufline(vim.fn.winbufnr(number), 1, '$'), '\n')
end

--- The highlighted lines that the nth window has on screen.
function shown.highlighted(number)
  local view = vim.fn.getwininfo(vim.fn.win_getid(number))[1]
  local lines = {}
  for _, mark in ipairs(view and vim.api.nvim_buf_get_extmarks(view.bufnr, -1, 0, -1, { details = true }) or {}) do
    if mark[4].line_hl_group == 'PtxlsMatch' and view.topline <= mark[2] + 1 and mark[2] < view.botline then
      table.insert(lines, vim.fn.getbufoneline(view.bufnr, mark[2] + 1))
    end
  end
  return table.concat(lines, '\n')
end

function shown.quickfix()
  local lines = vim.tbl_map(function(item)
    return item.text
  end, vim.fn.getqflist())
  return table.concat(lines, '\n')
end

function shown.notices()
  return vim.g.notices
end

function shown.diagnostics()
  local lines = {}
  for _, diagnostic in ipairs(vim.diagnostic.get(0, { severity = { min = vim.diagnostic.severity.WARN } })) do
    table.insert(lines, ('%d: %s: %s'):format(diagnostic.lnum + 1, diagnostic.code, diagnostic.message))
  end
  return table.concat(lines, '\n')
end

--- The screen's row under the cursor, with its inlay hints.
function shown.cursor_row()
  vim.cmd.redraw()
  local row, cells = vim.fn.screenpos(0, vim.fn.line('.'), 1).row, {}
  for column = 1, vim.o.columns do
    cells[column] = vim.fn.screenstring(row, column)
  end
  return table.concat(cells)
end

function shown.syntax_group()
  return vim.fn.synIDattr(vim.fn.synID(vim.fn.line('.'), vim.fn.col('.'), 1), 'name')
end

function shown.client_names()
  local names = vim.tbl_map(function(client)
    return client.name
  end, vim.lsp.get_clients({ _uninitialized = true }))
  table.sort(names)
  return table.concat(names, ' ')
end

--- The groups that plug-ins lay over the syntax under the cursor.
function shown.marked_groups()
  return table.concat(
    vim.tbl_map(function(mark)
      return mark.opts.hl_group
    end, vim.inspect_pos().extmarks),
    ' '
  )
end

return shown
