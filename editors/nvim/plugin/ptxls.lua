if vim.g.loaded_ptxls then
  return
end
vim.g.loaded_ptxls = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('ptxls needs Neovim 0.11 or later', vim.log.levels.ERROR)
  return
end

require('ptxls.detect').register()
vim.lsp.enable('ptxls')

local group = vim.api.nvim_create_augroup('ptxls', {})

vim.api.nvim_create_autocmd('FileType', {
  group = group,
  pattern = { 'ptx', 'nvsass' },
  once = true,
  desc = 'Neovim only logs that a server is missing',
  callback = vim.schedule_wrap(function()
    require('ptxls.server').require_program()
  end),
})

vim.api.nvim_create_autocmd({ 'FileType', 'BufFilePost' }, {
  group = group,
  desc = 'Look for inline PTX in C++ and Python',
  callback = function(event)
    require('ptxls.guest').watch(event.buf)
  end,
})

-- A package manager may load the plug-in after the first file.
for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
  require('ptxls.guest').watch(buffer)
end

vim.api.nvim_create_autocmd('BufReadCmd', {
  group = group,
  pattern = 'ptxls://*',
  desc = 'Without a reader, CTRL-] refuses to jump within a buffer that is no file',
  callback = function() end,
})

vim.api.nvim_create_autocmd('BufReadPost', {
  group = group,
  desc = 'Offer to disassemble an ELF, a Windows program, an archive or a fat binary',
  callback = function(event)
    local path = vim.api.nvim_buf_get_name(event.buf)
    local file = vim.fn.getftype(vim.fn.resolve(path)) == 'file' and io.open(path, 'rb')
    if not file then
      return
    end
    local start = file:read(4) or ''
    file:close()
    if vim.list_contains({ '\127ELF', 'MZ\144\0', '!<ar', '\80\237\85\186' }, start) then
      vim.schedule(function()
        require('ptxls.disassemble').offer(path)
      end)
    end
  end,
})

vim.api.nvim_create_autocmd('LspAttach', {
  group = group,
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if not (client and client.name == 'ptxls') then
      return
    end
    require('ptxls.server').add_folder_of(client, event.buf)
    if vim.g.ptxls_annotations ~= false then
      require('ptxls.annotations').enable(client, event.buf)
    end
  end,
})

---@param words string[]
---@return fun(typed: string): string[]
local function completer(words)
  return function(typed)
    return vim.tbl_filter(function(word)
      return vim.startswith(word, typed)
    end, words)
  end
end

local command = vim.api.nvim_create_user_command

command('PtxSass', function(call)
  require('ptxls.compile').show_sass(call.args, call.bang)
end, {
  nargs = '?',
  bang = true,
  complete = function(typed)
    return completer(require('ptxls.compile').targets())(typed)
  end,
  desc = 'Compile this file, and show its SASS: [sm_NN] [flags]; with !, forget the last flags',
})

command('PtxDiff', function()
  require('ptxls.compile').show_changes()
end, { desc = 'Show how the SASS differs from the build before' })

command('PtxPlus', function(call)
  local server = require('ptxls.server')
  require('ptxls.translation').show(vim.api.nvim_get_current_buf(), not call.bang and server.cursor() or nil)
end, { bang = true, desc = 'Show the PTXPlus translation beside the listing' })

command('PtxPlain', function()
  require('ptxls.translation').show(vim.api.nvim_get_current_buf(), require('ptxls.server').cursor(), 'ptx')
end, { desc = 'Show the listing as plain PTX' })

command('PtxCuda', function()
  require('ptxls.translation').show(vim.api.nvim_get_current_buf(), require('ptxls.server').cursor(), 'cuda')
end, { desc = 'Show the listing as CUDA C++' })

command('PtxAddress', function(call)
  require('ptxls.navigate').to_address(call.args)
end, { nargs = '?', desc = 'Go to an address, such as c[0x0][0x168] or kernel+0x1a0' })

command('PtxJump', function(call)
  require('ptxls.navigate').to_related(call.args)
end, {
  nargs = 1,
  complete = completer({ 'sass', 'ptx', 'source' }),
  desc = 'Go to the SASS, PTX or source of this line',
})

command('PtxGraph', function(call)
  local graph = require('ptxls.graph')
  local show = call.bang and graph.show_dot or graph.show_blocks
  show(vim.api.nvim_get_current_buf(), require('ptxls.server').cursor())
end, { bang = true, desc = "List this function's blocks; with !, show its graph as DOT" })

command('PtxPeak', function()
  require('ptxls.tuning').to_register_peak(vim.api.nvim_get_current_buf(), require('ptxls.server').cursor())
end, { desc = "Go to the peak of this function's register pressure" })

command('PtxProfile', function(call)
  local tuning = require('ptxls.tuning')
  if call.args == '' and not call.bang then
    return tuning.list_hot_spots()
  end
  tuning.link_profile(call.args ~= '' and call.args or nil)
end, { nargs = '?', bang = true, complete = 'file', desc = 'Link a profile, list its hot spots, or with ! unlink it' })

command('PtxDisassemble', function(call)
  require('ptxls.disassemble').open(call.args ~= '' and call.args or vim.api.nvim_buf_get_name(0))
end, { nargs = '?', complete = 'file', desc = 'Show the listing of a cubin, fat binary or program' })

command('PtxCancel', function()
  require('ptxls.disassemble').cancel()
end, { desc = 'Stop the latest :PtxDisassemble' })

command('PtxHints', function(call)
  require('ptxls.annotations').toggle_hints(call.args)
end, {
  nargs = 1,
  complete = function(typed)
    return completer(require('ptxls.annotations').hint_kinds())(typed)
  end,
  desc = 'Switch one kind of inlay hint on or off',
})
