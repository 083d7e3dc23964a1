-- Claims files by their content: GPGPU-Sim's have no extension, and `.sass` also means stylesheets.
local M = {}

---@class ptxls.DetectionRules
---@field linesRead integer
---@field columnsRead integer
---@field ownExtensions table<string, string>
---@field sharedExtensions string[]
---@field tellingLines table<string, string[]>
---@field enoughAtTheTop integer
---@field enoughAnywhere integer
---@field neutralLines string[]
---@field margins string[]
---@field instruction string
---@field sassSigns string[]
---@field inlinePtx ptxls.InlineRules

---@class ptxls.InlineRules
---@field hosts table<string, string> Each filetype's key in the tables below.
---@field openers table<string, string>
---@field signs string[]
---@field signsByHost table<string, string[]>

---@type ptxls.DetectionRules
local rules =
  vim.json.decode(table.concat(vim.fn.readfile(vim.fs.joinpath(require('ptxls.paths').plugin, 'detection.json'))))

---@type table<string, vim.regex>
local compiled = {}

--- Where the first of the patterns that matches ends, in bytes.
---@param line string
---@param patterns string[]
---@return integer?
local function match(line, patterns)
  for _, pattern in ipairs(patterns) do
    compiled[pattern] = compiled[pattern] or vim.regex('\\C\\v' .. pattern)
    local _, finish = compiled[pattern]:match_str(line)
    if finish then
      return finish
    end
  end
end

---@param line string
---@return string?
local function language_told_by(line)
  for language, patterns in pairs(rules.tellingLines) do
    if match(line, patterns) then
      return language
    end
  end
end

--- docs/editors.md explains the rule.
---@param lines string[]
---@return string?
local function language_of(lines)
  ---@type string?
  local language
  local telling, instructions, foreign, opens_with_telling, has_sign = 0, 0, 0, false, false
  for _, line in ipairs(lines) do
    local told = language_told_by(line)
    if told then
      language, opens_with_telling, telling = language or told, opens_with_telling or foreign == 0, telling + 1
      if telling >= (opens_with_telling and rules.enoughAtTheTop or rules.enoughAnywhere) then
        return language
      end
    elseif match(line:sub((match(line, rules.margins) or 0) + 1), { rules.instruction }) then
      has_sign, instructions = has_sign or match(line, rules.sassSigns) ~= nil, instructions + 1
    elseif not match(line, rules.neutralLines) then
      foreign = foreign + 1
    end
  end
  return telling + instructions > foreign and (language or has_sign and 'nvsass') or nil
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

---@param lines string[]
---@param host string
---@return boolean
local function has_opener(lines, host)
  local openers = { rules.inlinePtx.openers[host] }
  return vim.iter(lines):any(function(line)
    -- Every opener has these letters, and a plain search is far quicker.
    return line:find('[aA]sm') ~= nil and match(line, openers) ~= nil
  end)
end

---@param lines string[]
---@param host string
---@return boolean
local function shows_ptx(lines, host)
  local signs = vim.list_extend(vim.list_slice(rules.inlinePtx.signsByHost[host] or {}), rules.inlinePtx.signs)
  return vim.iter(lines):any(function(line)
    return match(line:sub(1, rules.columnsRead), signs) ~= nil
  end)
end

--- Whether files of this type can hold inline PTX.
---@param name string
---@return boolean
function M.is_host(name)
  return rules.inlinePtx.hosts[name] ~= nil
end

--- docs/editors.md explains the rule.
---@param buffer integer
---@param changed string[]? The only lines that are new since the answer was no.
---@return boolean
function M.has_inline_ptx(buffer, changed)
  local host = rules.inlinePtx.hosts[vim.bo[buffer].filetype]
  if not host then
    return false
  end
  -- The search for signs is the slow one, so typing a CPU's assembly must not repeat it.
  local lacks_signs = vim.b[buffer].ptxls_lacks_signs
  if changed and not (shows_ptx(changed, host) or not lacks_signs and has_opener(changed, host)) then
    return false
  end
  local lines = vim.api.nvim_buf_get_lines(buffer, 0, -1, false)
  local has_statement = has_opener(lines, host)
  local has_ptx = has_statement and shows_ptx(lines, host)
  vim.b[buffer].ptxls_lacks_signs = has_statement and not has_ptx
  return has_ptx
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
