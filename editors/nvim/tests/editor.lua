-- A real Neovim with only the plug-in installed, driven by keys and read over RPC.
local Editor = {}
Editor.__index = Editor

Editor.repository = vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h:h:h')

local TIMEOUT_MS = 1000 * tonumber(vim.env.PTXLS_TEST_SECONDS or 90)

local INIT = [[
vim.o.columns, vim.o.lines, vim.o.swapfile = 200, 50, false
vim.opt.runtimepath:prepend(%q)
vim.lsp.config('ptxls', { cmd = { %q } })
vim.g.notices = ''
vim.notify = function(message) vim.g.notices = vim.g.notices .. message .. '\n' end
]]

--- Starts in a new folder that holds a copy of the examples.
function Editor.start()
  local folder = vim.fs.joinpath(vim.fn.tempname(), 'café au lait')
  vim.fn.mkdir(folder, 'p')
  local examples = vim.fs.joinpath(Editor.repository, 'examples')
  for name in vim.fs.dir(examples) do
    assert(vim.uv.fs_copyfile(vim.fs.joinpath(examples, name), vim.fs.joinpath(folder, name)))
  end
  local server = vim.env.PTXLS_SERVER or vim.fs.joinpath(Editor.repository, 'target', 'debug', 'ptxls')
  local init = vim.fs.joinpath(folder, 'init.lua')
  vim.fn.writefile(vim.split(INIT:format(Editor.repository, vim.fn.fnamemodify(server, ':p')), '\n'), init)
  local command = { vim.v.progpath, '--clean', '--headless', '-u', init }
  local channel = vim.fn.jobstart(vim.list_extend({ unpack(command) }, { '--embed' }), { rpc = true, cwd = folder })
  return setmetatable({ channel = channel, folder = folder, command = command }, Editor)
end

function Editor:stop()
  vim.fn.jobstop(self.channel)
end

--- Runs a function, which may use no upvalue, inside the editor.
function Editor:call(action, ...)
  local code = 'return loadstring(...)(select(2, ...))'
  local result = vim.rpcrequest(self.channel, 'nvim_exec_lua', code, { string.dump(action), ... })
  return result ~= vim.NIL and result or nil
end

function Editor:type(keys)
  vim.rpcrequest(self.channel, 'nvim_input', keys)
end

function Editor:write(name, text)
  vim.fn.writefile(vim.split(text, '\n'), vim.fs.joinpath(self.folder, name), 'b')
end

--- Waits until the text that `read` gives contains `wanted`, or, if that is empty, is empty.
function Editor:expect(read, wanted, ...)
  local text, arguments = nil, { ... }
  local is_seen = vim.wait(TIMEOUT_MS, function()
    text = self:call(read, unpack(arguments)) or ''
    return wanted == '' and text == '' or wanted ~= '' and text:find(wanted, 1, true) ~= nil
  end, 30)
  if not is_seen then
    local messages = self:call(function()
      return vim.g.notices .. vim.fn.execute('messages')
    end)
    error(('expected %q in:\n%s\nmessages: %s'):format(wanted, text, messages), 2)
  end
  return text
end

--- Opens a file, and waits for the server.
function Editor:open(name)
  self:type(':edit ' .. name .. '<CR>')
  self:expect(function()
    return #vim.lsp.get_clients({ bufnr = 0 }) > 0 and vim.fn.expand('%:t') or ''
  end, name)
end

--- Puts the cursor on the first `text`.
function Editor:find(text)
  self:type('gg/\\V' .. text:gsub('/', '\\/') .. '<CR>')
  self:expect(function()
    return vim.fn.getline('.'):sub(vim.fn.col('.'))
  end, text)
end

--- CTRL-] does the same, but gives up if the server takes more than a second.
function Editor:go_to_definition()
  self:type(':lua vim.lsp.buf.definition()<CR>')
end

return Editor
