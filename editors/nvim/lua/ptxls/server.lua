-- Finds the server, and runs its commands.
local M = {}

--- The server on PATH, or else one built in the plug-in's own checkout.
---@return string
function M.program()
  local built = vim.fs.joinpath(require('ptxls.paths').repository, 'target', 'release', 'ptxls')
  return vim.fn.executable('ptxls') == 0 and vim.fn.executable(built) == 1 and vim.fn.exepath(built) or 'ptxls'
end

---@param message string
---@param level integer?
function M.notify(message, level)
  vim.notify('ptxls: ' .. message, level or vim.log.levels.WARN)
end

--- Whether the server can be started. If not, the user is told.
---@return boolean
function M.require_program()
  local command = vim.lsp.config.ptxls.cmd
  local is_missing = type(command) == 'table' and vim.fn.executable(command[1]) == 0
  if is_missing then
    M.notify('the server was not found; see :checkhealth ptxls')
  end
  return not is_missing
end

--- Starts the server unless it runs, and waits until it is ready.
---@param buffer integer? Attached to it, if given.
---@return vim.lsp.Client?
function M.client(buffer)
  local config = vim.lsp.config.ptxls
  if not (config and M.require_program()) then
    return nil
  end
  local id = vim.lsp.start(config, { bufnr = buffer, attach = buffer ~= nil, reuse_client = config.reuse_client })
  local client = id and vim.lsp.get_client_by_id(id)
  if client then
    vim.wait(30000, function()
      return client.initialized or client:is_stopped()
    end, 10)
  end
  if not (client and client.initialized) then
    return M.notify('the server did not start; see :checkhealth ptxls', vim.log.levels.ERROR)
  end
  return client
end

--- One server sees every project, and Neovim tells it only of the first.
---@param client vim.lsp.Client
---@param buffer integer
function M.add_folder_of(client, buffer)
  local is_file = vim.startswith(vim.uri_from_bufnr(buffer), 'file:')
  local root = is_file and vim.fs.root(buffer, vim.lsp.config.ptxls.root_markers or {})
  if not root then
    return
  end
  local folder = { uri = vim.uri_from_fname(root), name = root }
  client.workspace_folders = client.workspace_folders or {}
  for _, known in ipairs(client.workspace_folders) do
    if known.uri == folder.uri then
      return
    end
  end
  table.insert(client.workspace_folders, folder)
  client:notify('workspace/didChangeWorkspaceFolders', { event = { added = { folder }, removed = {} } })
end

--- Whether the buffer is in one of the server's languages.
---@param buffer integer
---@return boolean
function M.serves(buffer)
  return vim.list_contains(vim.lsp.config.ptxls.filetypes, vim.bo[buffer].filetype)
end

---@return lsp.Position
function M.cursor()
  local client = vim.lsp.get_clients({ name = 'ptxls' })[1]
  return vim.lsp.util.make_position_params(0, client and client.offset_encoding or 'utf-8').position
end

--- Neovim calls no handler for a reply that says "cancelled". This runs after any reply, and after its handler.
---@param client vim.lsp.Client
---@param id integer
---@param action fun()
local function after_reply(client, id, action)
  vim.api.nvim_create_autocmd('LspRequest', {
    callback = function(event)
      local data = event.data
      if data.client_id == client.id and data.request_id == id and data.request.type == 'complete' then
        vim.schedule(action)
        return true
      end
    end,
  })
end

---@class ptxls.Request
---@field command string Without `ptxls.`.
---@field buffer integer? The document, whose URI becomes the first argument.
---@field arguments any[]
---@field on_result fun(result: any, client: vim.lsp.Client)
---@field on_error? fun(message: string) By default, the user is told.
---@field on_cancel? fun() Runs if the server gives the request up, and not if the caller does.

---@param request ptxls.Request
---@return fun()? cancel
function M.execute(request)
  local buffer = request.buffer
  local client = M.client(buffer and M.serves(buffer) and buffer or nil)
  if not client then
    if request.on_error then
      request.on_error('the server is not running')
    end
    return nil
  end
  local arguments = vim.list_extend(buffer and { vim.uri_from_bufnr(buffer) } or {}, request.arguments)
  local params = { command = 'ptxls.' .. request.command, arguments = arguments }
  local is_wanted = true
  local _, id = client:request('workspace/executeCommand', params, function(error, result)
    if not is_wanted then
      return
    end
    is_wanted = false
    if error then
      (request.on_error or M.notify)(error.message)
    else
      request.on_result(result, client)
    end
  end, buffer)
  if id and request.on_cancel then
    after_reply(client, id, function()
      if is_wanted then
        is_wanted = false
        request.on_cancel()
      end
    end)
  end
  return function()
    if id and is_wanted then
      is_wanted = false
      client:cancel_request(id)
    end
  end
end

return M
