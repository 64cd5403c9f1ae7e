namespace sluice::mcp {}
