-- Claims files by their content: GPGPU-Sim's have no extension, and `.sass` also means stylesheets.
local M = {}

---@class ptxls.DetectionRules
---@field linesRead integer
---@field columnsRead integer
---@field ownExtensions table<string, string>
---@field sharedExtensions string[]
---@field tellingLines table<string, string[]>
---@field bareInstruction string
---@field register string

---@type ptxls.DetectionRules
local rules =
  vim.json.decode(table.concat(vim.fn.readfile(vim.fs.joinpath(require('ptxls.paths').plugin, 'detection.json'))))

---@type table<string, vim.regex>
local compiled = {}

---@param line string
---@param pattern string
---@return boolean
local function matches(line, pattern)
  compiled[pattern] = compiled[pattern] or vim.regex('\\C\\v' .. pattern)
  return compiled[pattern]:match_str(line) ~= nil
end

---@param lines string[]
---@return string?
local function language_of(lines)
  local instructions, has_register = 0, false
  for _, line in ipairs(lines) do
    for language, patterns in pairs(rules.tellingLines) do
      for _, pattern in ipairs(patterns) do
        if matches(line, pattern) then
          return language
        end
      end
    end
    if matches(line, rules.bareInstruction) then
      instructions = instructions + 1
      has_register = has_register or matches(line, rules.register)
    end
  end
  -- A pasted snippet has no header. Notes that quote an instruction are not one.
  return has_register and instructions * 2 > #lines and 'nvsass' or nil
end

--- The first lines that are not blank.
---@param buffer integer
---@return string[]
local function head(buffer)
  local lines = {}
  for _, line in ipairs(vim.api.nvim_buf_get_lines(buffer, 0, rules.linesRead, false)) do
    line = line:sub(1, rules.columnsRead):gsub('\r$', '')
    lines[#lines + 1] = line:find('%S') and line or nil
  end
  return lines
end

---@param path string
---@param buffer integer?
---@return string?
local function filetype(path, buffer)
  local extension = vim.fn.fnamemodify(path, ':e'):lower()
  local own = rules.ownExtensions[extension]
  if not buffer or buffer < 0 then
    return own
  end
  if extension == 'ptx' and (head(buffer)[1] or ''):find('^%s*<') then
    return 'xml' -- PreTeXt
  end
  return own or vim.list_contains(rules.sharedExtensions, extension) and language_of(head(buffer)) or nil
end

function M.register()
  -- A pattern, unlike an extension, leaves Neovim's own answer in place when it has none.
  vim.filetype.add({ pattern = { ['.*'] = { filetype, { priority = 1 } } } })
  vim.api.nvim_create_autocmd('FileType', {
    group = vim.api.nvim_create_augroup('ptxls.detect', {}),
    pattern = { 'ptx', 'nvsass' },
    desc = 'Name a piped buffer, since the protocol knows documents by their URIs',
    callback = function(event)
      if vim.api.nvim_buf_get_name(event.buf) == '' and vim.bo[event.buf].buftype == '' then
        vim.bo[event.buf].swapfile = false
        vim.api.nvim_buf_set_name(event.buf, ('ptxls://unnamed/%d.%s'):format(event.buf, event.match))
      end
    end,
  })
end

return M
