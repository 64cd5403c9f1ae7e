namespace sluice::admin {}
