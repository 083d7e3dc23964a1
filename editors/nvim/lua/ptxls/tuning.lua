-- Register pressure and profiles.
local server = require('ptxls.server')

local M = {}

---@class ptxls.Spot
---@field title string
---@field location lsp.Location

---@param buffer integer
---@param position lsp.Position
function M.to_register_peak(buffer, position)
  server.execute({
    command = 'goToRegisterPeak',
    buffer = buffer,
    arguments = { position },
    ---@param peak ptxls.Spot
    on_result = function(peak, client)
      vim.lsp.util.show_document(peak.location, client.offset_encoding, { reuse_win = true, focus = true })
      server.notify(peak.title, vim.log.levels.INFO)
    end,
  })
end

---@param path string? Without it, the buffer's profile is unlinked.
function M.link_profile(path)
  server.execute({
    command = 'linkProfile',
    buffer = vim.api.nvim_get_current_buf(),
    arguments = { path and vim.uri_from_fname(vim.fn.fnamemodify(path, ':p')) },
    ---@param linked { message: string, notes: string[] }
    on_result = function(linked)
      local unused = #linked.notes > 0 and (' Not used: %s.'):format(table.concat(linked.notes, '; ')) or ''
      server.notify(linked.message .. unused, vim.log.levels.INFO)
    end,
  })
end

function M.list_hot_spots()
  local window = vim.api.nvim_get_current_win()
  server.execute({
    command = 'hotSpots',
    buffer = vim.api.nvim_get_current_buf(),
    arguments = { server.cursor() },
    ---@param spots ptxls.Spot[]
    on_result = function(spots, client)
      local items = {}
      for index, spot in ipairs(spots) do
        -- Converting them together would sort them by line.
        items[index] = vim.lsp.util.locations_to_items({ spot.location }, client.offset_encoding)[1]
        items[index].text = spot.title
      end
      if vim.api.nvim_win_is_valid(window) then
        vim.fn.setloclist(window, {}, ' ', { title = 'Hot spots', items = items })
        vim.api.nvim_set_current_win(window)
        vim.cmd.lopen()
      end
    end,
  })
end

return M
