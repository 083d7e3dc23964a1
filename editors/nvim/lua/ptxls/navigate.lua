-- Go to an address, and between SASS, PTX and source.
local server = require('ptxls.server')

local M = {}

---@class ptxls.AddressMatch
---@field name string
---@field description string
---@field function string?
---@field target string?
---@field source string?
---@field location lsp.Location?

local LANGUAGE_NAMES = { sass = 'SASS', ptx = 'PTX', source = 'source' }

---@param match ptxls.AddressMatch
---@return string
local function describe(match)
  local place = match['function'] and ' in ' .. match['function'] or ''
  local source = match.source and (' (%s)'):format(match.source) or ''
  local target = match.target and ' for ' .. match.target or ''
  return ('%s%s%s: %s%s'):format(match.name, place, target, match.description, source)
end

---@param match ptxls.AddressMatch?
---@param client vim.lsp.Client
local function visit(match, client)
  if match and match.location then
    vim.lsp.util.show_document(match.location, client.offset_encoding, { reuse_win = true, focus = true })
  end
  if match then
    server.notify(describe(match), vim.log.levels.INFO)
  end
end

---@param address string Asked for if empty.
function M.to_address(address)
  if address == '' then
    return vim.ui.input({ prompt = 'Address: ' }, function(typed)
      if typed and typed ~= '' then
        M.to_address(typed)
      end
    end)
  end
  server.execute({
    command = 'lookupAddress',
    buffer = vim.api.nvim_get_current_buf(),
    arguments = { address, server.cursor() },
    ---@param found { matches: ptxls.AddressMatch[], nearest: ptxls.AddressMatch[], notes: string[]? }
    on_result = function(found, client)
      for _, note in ipairs(found.notes or {}) do
        server.notify(note)
      end
      local is_found = #found.matches > 0
      local choices = is_found and found.matches or found.nearest
      if #found.matches == 1 then
        return visit(found.matches[1], client)
      elseif #choices == 0 then
        return server.notify('nothing lies at ' .. address)
      end
      local prompt = is_found and address .. ' is:' or ('Nothing lies at %s. The nearest:'):format(address)
      vim.ui.select(choices, { prompt = prompt, format_item = describe }, function(match)
        visit(match, client)
      end)
    end,
  })
end

---@param kind 'sass'|'ptx'|'source'|string
function M.to_related(kind)
  if not LANGUAGE_NAMES[kind] then
    return server.notify(':PtxJump takes sass, ptx or source')
  end
  server.execute({
    command = 'relatedLines',
    buffer = vim.api.nvim_get_current_buf(),
    arguments = { server.cursor(), kind },
    ---@param related { kind: string, location: lsp.Location, note: string? }[]
    on_result = function(related, client)
      local locations, notes = {}, {}
      for _, line in ipairs(related) do
        locations[#locations + 1] = line.kind == kind and line.location or nil
        notes[1] = notes[1] or line.note
      end
      if #locations == 0 then
        local message = 'no %s is known for this line; compile with -lineinfo, and keep the listing open'
        return server.notify(message:format(LANGUAGE_NAMES[kind]))
      end
      vim.lsp.util.show_document(locations[1], client.offset_encoding, { reuse_win = true, focus = true })
      if #locations > 1 then
        local items = vim.lsp.util.locations_to_items(locations, client.offset_encoding)
        vim.fn.setloclist(0, {}, ' ', { title = LANGUAGE_NAMES[kind], items = items })
        notes[#notes + 1] = ('1 of %d places; :lnext goes to the next'):format(#items)
      end
      if #notes > 0 then
        server.notify(table.concat(notes, '; '), vim.log.levels.INFO)
      end
    end,
  })
end

return M
