"""Stands for a user's model and data: a line's fit, in epochs of ten steps."""

import lightning
import torch
from halfway import note_step


class Line(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.line = torch.nn.Linear(4, 1)

    def training_step(self, batch, _):
        note_step(self.global_step + 1, stop_at=35)
        return (self.line(batch) - batch.sum(1, keepdim=True)).square().mean()

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=0.01)


torch.manual_seed(1)
module = Line()
loader = torch.utils.data.DataLoader(torch.randn(80, 4), batch_size=8)
