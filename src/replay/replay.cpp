namespace sluice::replay {}
