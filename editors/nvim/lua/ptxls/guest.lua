-- Runs a second client, the guest, in C++ and Python buffers that have inline PTX.
-- Neovim takes a client's capabilities to hold in all its buffers, so the main client would offer to format these.
local detect = require('ptxls.detect')

local M = {}

M.NAME = 'ptxls_inline'

---@type table<integer, true>
local watched = {}

--- A server that is missing is reported once, not for each file.
local is_missing = false

---@param buffer integer
---@return vim.lsp.Client?
function M.client_of(buffer)
  return vim.lsp.get_clients({ name = M.NAME, bufnr = buffer, _uninitialized = true })[1]
end

---@param buffer integer
---@return boolean
local function is_welcome(buffer)
  return vim.g.ptxls_inline_ptx ~= false
    and (not vim.lsp.is_enabled or vim.lsp.is_enabled('ptxls'))
    and vim.api.nvim_buf_is_loaded(buffer)
    and vim.bo[buffer].buftype == ''
    and vim.api.nvim_buf_get_name(buffer) ~= ''
    and detect.is_host(vim.bo[buffer].filetype)
end

--- The user's configuration of the main client holds for the guest too.
---@return vim.lsp.Config
local function configuration()
  local marks = require('ptxls.guest_marks')
  local config = vim.deepcopy(vim.lsp.config.ptxls or {})
  config.name, config.root_dir, config.filetypes = M.NAME, nil, nil
  config.before_init = function(params)
    params.initializationOptions = vim.tbl_extend('force', config.settings or {}, { guest = true })
  end
  config.on_init = vim.iter({ marks.take_over, config.on_init }):flatten():totable()
  config.on_attach = vim.iter({ marks.follow, config.on_attach }):flatten():totable()
  config.handlers = vim.tbl_extend('force', config.handlers or {}, {
    ['workspace/inlayHint/refresh'] = function(_, _, context)
      marks.refresh_all(context.client_id)
      return vim.NIL
    end,
  })
  return config
end

---@param buffer integer
---@param changed string[]?
local function attach_if_needed(buffer, changed)
  if is_missing or not is_welcome(buffer) or M.client_of(buffer) or not detect.has_inline_ptx(buffer, changed) then
    return
  end
  is_missing = not require('ptxls.server').require_program()
  if not is_missing then
    local config = configuration()
    vim.lsp.start(config, { bufnr = buffer, reuse_client = config.reuse_client })
  end
end

--- Attaches the guest if the buffer has inline PTX, or as soon as it gets some.
---@param buffer integer
function M.watch(buffer)
  if not is_welcome(buffer) then
    local client = M.client_of(buffer)
    return client and vim.lsp.buf_detach_client(buffer, client.id)
  end
  attach_if_needed(buffer)
  if watched[buffer] then
    return
  end
  watched[buffer] = true
  --- One command may change many lines in turn, and they are looked at together.
  ---@type string[]?
  local changed
  vim.api.nvim_buf_attach(buffer, false, {
    on_lines = function(_, _, _, first, _, last)
      if M.client_of(buffer) then
        return
      elseif not changed then
        vim.schedule(function()
          local lines = changed
          changed = nil
          attach_if_needed(buffer, lines)
        end)
      end
      changed = vim.list_extend(changed or {}, vim.api.nvim_buf_get_lines(buffer, first, last, false))
    end,
    on_reload = vim.schedule_wrap(function()
      attach_if_needed(buffer)
    end),
    on_detach = function()
      watched[buffer] = nil
    end,
  })
end

return M
