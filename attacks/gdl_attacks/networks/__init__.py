"""What an attack may ask of a GNN, answered by kernels for the two-layer GCN and by autograd for the rest."""
