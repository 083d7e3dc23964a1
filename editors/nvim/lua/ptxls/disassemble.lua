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

--- The notice takes the place of a first line that is empty or an earlier notice, so that no line moves.
---@param last ptxls.Content
---@param reason string
---@return ptxls.Content
local function stale(last, reason)
  local listing = last.text:match('^// STALE, [^\n]*\n(.*)') or last.text:gsub('^\r?\n', '')
  local notice = 'STALE, since ' .. reason:gsub('%s+', ' ')
  return { text = ('// %s\n%s'):format(notice, listing), moves = {} }
end

---@type ptxls.ViewKind
local DISASSEMBLY = {
  command = 'disassemble',
  filetype = 'nvsass',
  extension = 'nvsass',
  takes_focus = true,
  work = 'disassembly',
  stale = stale,
  ---@param listing { text: string }
  content_of = function(listing)
    return { text = listing.text, line = first_function_line(listing.text) }
  end,
}

--- Stops the step that the latest command has reached.
---@type fun()?
local cancel_step

function M.cancel()
  if cancel_step then
    cancel_step()
    cancel_step = nil
  end
end

---@alias ptxls.Offer { label: string, part: ptxls.Part }

--- Asks only if there are several. The last choice is all of them, which is an empty part.
---@param prompt string
---@param offers ptxls.Offer[]
---@param all string
---@param on_part fun(part: ptxls.Part)
local function pick(prompt, offers, all, on_part)
  if #offers < 2 then
    return on_part({})
  end
  table.insert(offers, { label = all, part = {} })
  ---@param offer ptxls.Offer
  local function label(offer)
    return offer.label
  end
  vim.ui.select(offers, { prompt = prompt, format_item = label }, function(offer)
    if offer then
      on_part(offer.part)
    end
  end)
end

---@param path string
---@param part ptxls.Part
local function disassemble(path, part)
  server.notify(('disassembling %s… (:PtxCancel stops it)'):format(vim.fs.basename(path)), vim.log.levels.INFO)
  cancel_step = view.show(DISASSEMBLY, { path = path, part = part })
end

---@param path string
---@param part ptxls.Part
local function choose_kernel(path, part)
  cancel_step = server.execute({
    command = 'listKernels',
    arguments = { vim.uri_from_fname(path), part.target and part or nil },
    on_result = function(functions)
      local offers = vim.tbl_map(function(it)
        local label = ('%s  %s%s'):format(it.name, it.isKernel and '' or 'device function ', it.signature)
        return { label = label, part = { ['function'] = it.symbol, name = it.name } }
      end, functions)
      pick('Kernel to disassemble:', offers, 'All functions', function(kernel)
        disassemble(path, vim.tbl_extend('force', part, kernel))
      end)
    end,
  })
end

---@param path string
function M.open(path)
  if path == '' then
    return server.notify(':PtxDisassemble needs a file')
  end
  path = vim.fn.fnamemodify(path, ':p')
  cancel_step = server.execute({
    command = 'listTargets',
    arguments = { vim.uri_from_fname(path) },
    on_result = function(targets)
      local offers = vim.tbl_map(function(it)
        return { label = it.name .. (it.hasSass and '' or '  (PTX only)'), part = { target = it.name } }
      end, targets)
      pick('Target to disassemble:', offers, 'All targets', function(part)
        -- A binary whose layout is unknown has no lists.
        local next_step = #targets > 0 and choose_kernel or disassemble
        next_step(path, part)
      end)
    end,
  })
end

--- Says how to disassemble a binary that has device code. Listing its targets runs no tool.
---@param path string
function M.offer(path)
  server.execute({
    command = 'listTargets',
    arguments = { vim.uri_from_fname(path) },
    on_result = function(targets)
      local names = vim.tbl_map(function(it)
        return it.name
      end, targets)
      if #names > 0 then
        local message = 'this has device code for %s; :PtxDisassemble shows it'
        server.notify(message:format(table.concat(names, ', ')), vim.log.levels.INFO)
      end
    end,
    -- Nobody asked, so a file that cannot be read is passed over.
    on_error = function() end,
  })
end

return M
