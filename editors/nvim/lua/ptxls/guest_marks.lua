-- Draws the colours and hints of inline PTX, for the lines on screen.
-- Neovim's own hints would not do: one switch serves all of a buffer's clients, and the first answer hides the others.
local M = {}

local DELAY_MS = 80
--- How far beyond the screen is drawn, so that scrolling finds it ready.
local MARGIN_LINES = 100

local colours = vim.api.nvim_create_namespace('ptxls.inline.colours')
local hints = vim.api.nvim_create_namespace('ptxls.inline.hints')

--- Each type of token's highlight group, and what that is linked to.
local GROUPS = {
  keyword = { 'PtxlsOpcode', 'Statement' },
  modifier = { 'PtxlsModifier', 'Special' },
  type = { 'PtxlsType', 'Type' },
  variable = { 'PtxlsName', 'Identifier' },
  enumMember = { 'PtxlsName', 'Identifier' },
  property = { 'PtxlsName', 'Identifier' },
  parameter = { 'PtxlsName', 'Identifier' },
  ['function'] = { 'PtxlsLabel', 'Label' },
  decorator = { 'PtxlsLabel', 'Label' },
}

---@type table<integer, string[]>
local token_types_by_client = {}

--- Keeps Neovim from drawing the same.
---@param client vim.lsp.Client
function M.take_over(client)
  local offered = client.server_capabilities or {}
  token_types_by_client[client.id] = vim.tbl_get(offered, 'semanticTokensProvider', 'legend', 'tokenTypes') or {}
  offered.semanticTokensProvider, offered.inlayHintProvider = nil, nil
  for _, group in pairs(GROUPS) do
    vim.api.nvim_set_hl(0, group[1], { link = group[2], default = true })
  end
end

---@param client vim.lsp.Client
---@param buffer integer
---@param row integer
---@param character integer
---@return integer
local function column(client, buffer, row, character)
  local line = vim.api.nvim_buf_get_lines(buffer, row, row + 1, false)[1] or ''
  return vim.str_byteindex(line, client.offset_encoding, character, false)
end

---@param client vim.lsp.Client
---@param buffer integer
---@param tokens lsp.SemanticTokens They may cover the whole of a statement that reaches beyond the rows.
---@param first integer
---@param last integer The row after the last to draw.
local function draw_colours(client, buffer, tokens, first, last)
  local data, row, start = tokens.data, 0, 0
  for index = 1, #data, 5 do
    row, start = row + data[index], data[index + 1] + (data[index] == 0 and start or 0)
    local group = GROUPS[token_types_by_client[client.id][data[index + 3] + 1]]
    if group and first <= row and row < last then
      vim.api.nvim_buf_set_extmark(buffer, colours, row, column(client, buffer, row, start), {
        end_col = column(client, buffer, row, start + data[index + 2]),
        hl_group = group[1],
        priority = vim.hl.priorities.semantic_tokens + 3, -- Above a token and its modifiers from another server.
      })
    end
  end
end

---@param client vim.lsp.Client
---@param buffer integer
---@param found lsp.InlayHint[]
local function draw_hints(client, buffer, found)
  for _, hint in ipairs(vim.g.ptxls_annotations ~= false and found or {}) do
    local row = hint.position.line
    vim.api.nvim_buf_set_extmark(buffer, hints, row, column(client, buffer, row, hint.position.character), {
      virt_text = { { hint.paddingLeft and ' ' or '' }, { hint.label, 'LspInlayHint' } },
      virt_text_pos = 'inline',
    })
  end
end

---@param client vim.lsp.Client
---@param buffer integer
---@param window integer
local function refresh_window(client, buffer, window)
  local first = math.max(vim.fn.line('w0', window) - MARGIN_LINES, 0)
  local last = vim.fn.line('w$', window) + MARGIN_LINES
  local params = {
    textDocument = { uri = vim.uri_from_bufnr(buffer) },
    range = { start = { line = first, character = 0 }, ['end'] = { line = last, character = 0 } },
  }
  local tick = vim.b[buffer].changedtick
  local function ask(method, namespace, draw)
    client:request(method, params, function(_, result)
      if result and vim.lsp.buf_is_attached(buffer, client.id) and vim.b[buffer].changedtick == tick then
        vim.api.nvim_buf_clear_namespace(buffer, namespace, first, last)
        draw(client, buffer, result, first, last)
      end
    end, buffer)
  end
  ask('textDocument/semanticTokens/range', colours, draw_colours)
  ask('textDocument/inlayHint', hints, draw_hints)
end

---@param client vim.lsp.Client
---@param buffer integer
local function refresh(client, buffer)
  for _, window in ipairs(vim.lsp.buf_is_attached(buffer, client.id) and vim.fn.win_findbuf(buffer) or {}) do
    refresh_window(client, buffer, window)
  end
end

---@param client_id integer
function M.refresh_all(client_id)
  local client = vim.lsp.get_client_by_id(client_id)
  if client then
    for buffer in pairs(client.attached_buffers) do
      refresh(client, buffer)
    end
  end
end

--- Keeps a buffer's marks fresh until the client leaves it.
---@param client vim.lsp.Client
---@param buffer integer
function M.follow(client, buffer)
  local is_due = false
  local function refresh_soon()
    if not is_due then
      is_due = true
      vim.defer_fn(function()
        is_due = false
        refresh(client, buffer)
      end, DELAY_MS)
    end
  end
  local group = vim.api.nvim_create_augroup('ptxls.inline.' .. buffer, {})
  local events = { 'TextChanged', 'TextChangedI', 'BufWinEnter', 'BufEnter', 'BufWritePost' }
  vim.api.nvim_create_autocmd(events, { group = group, buffer = buffer, callback = refresh_soon })
  -- This event names only the first of the windows that scrolled.
  vim.api.nvim_create_autocmd('WinScrolled', { group = group, callback = refresh_soon })
  vim.api.nvim_create_autocmd('LspDetach', {
    group = group,
    buffer = buffer,
    callback = function(event)
      if event.data.client_id == client.id then
        vim.api.nvim_del_augroup_by_id(group)
        vim.api.nvim_buf_clear_namespace(buffer, colours, 0, -1)
        vim.api.nvim_buf_clear_namespace(buffer, hints, 0, -1)
      end
    end,
  })
  refresh_soon()
end

return M
