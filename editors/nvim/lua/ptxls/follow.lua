-- Keeps what was derived from a buffer up with its edits, with at most one refresh due or under way.
local M = {}

local PAUSE_MS = 200

--- The events after which a buffer may have other text.
M.EDITS = { 'BufReadPost', 'TextChanged', 'TextChangedI' }

---@class ptxls.Follower
---@field cancel_refresh fun()?

---@param follower ptxls.Follower
function M.cancel(follower)
  if follower.cancel_refresh then
    follower.cancel_refresh()
    follower.cancel_refresh = nil
  end
end

--- Waits for a pause in the typing, and gives way to any later refresh.
---@param follower ptxls.Follower
---@param refresh fun() It sets the follower's `cancel_refresh`, if it asks the server.
function M.soon(follower, refresh)
  M.cancel(follower)
  local is_wanted = true
  follower.cancel_refresh = function()
    is_wanted = false
  end
  vim.defer_fn(function()
    if is_wanted then
      refresh()
    end
  end, PAUSE_MS)
end

return M
