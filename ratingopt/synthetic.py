"""A generator of synthetic firms. No real company or agency stands behind any figure."""

import io

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats
from ratingopt.dataset.ratings import GRADES

SECTORS = ("Consumer", "Energy", "Health", "Industrials", "Technology", "Utilities")
ABOUT = (
    "Synthetic data, made by ratingopt's own generator (python -m ratingopt sample).",
    "The firms, their ratios and their ratings are simulated. No real company or agency is described.",
)


def synthetic_ratings(firms: int = 240, years: int = 5, seed: int = 0) -> pd.DataFrame:
    """Return a DataFrame of simulated firms, with a rating and ratios for each firm and year.

    It has the traps of real tables. Ratios have heavy tails, a few firms have negative equity or have
    defaulted, many pay no dividend, and weak firms often withhold their interest cover.

    Parameters
    ----------
    firms : The number of firms.
    years : The number of years that each firm has a row for, from 2021 on.
    seed : The random seed. The same seed gives the same table.
    """
    random = np.random.default_rng(seed)
    rows = firms * years

    def trait() -> Floats:
        """Mostly the firm's own, with a drift over the years."""
        drift = random.normal(0, 0.25, (firms, years)).cumsum(axis=1)
        return (random.normal(0, 0.9, (firms, 1)) + drift).ravel()

    def noise(size: float) -> Floats:
        return size * random.standard_t(3, rows)

    size, profit, debt, cash, growth, pace, opinion = (trait() for _ in range(7))
    # Agencies mark down both idle cash and too little, and both shrinking and headlong growth.
    quality = 0.8 * size + 0.9 * profit - debt - 0.35 * (cash - 0.4) ** 2 - 0.3 * growth**2 + 0.9 * opinion
    notches = np.clip(np.round(7.4 - 1.7 * quality + noise(0.3)), 0, GRADES.index("D")).astype(int)

    notches[notches > GRADES.index("CCC")] = GRADES.index("D")

    debt_share = 1 / (1 + np.exp(0.6 - 0.8 * debt + noise(0.15)))
    turnover = np.exp(-0.3 + 0.5 * pace + noise(0.08))
    margin = 0.11 + 0.06 * profit + noise(0.015)
    interest = debt_share * np.exp(-3 + noise(0.1))
    return_on_assets = 0.75 * (margin * turnover - interest)
    equity_share = 0.72 - debt_share  # near or below zero for some, which makes wild ratios
    current = np.exp(0.4 + 0.45 * cash + noise(0.08))
    ratios = pd.DataFrame(
        {
            "Total assets (m)": np.exp(8 + 1.3 * size + noise(0.05)),
            "Operating margin": margin,
            "Return on assets": return_on_assets,
            "Return on equity": return_on_assets / equity_share,
            "Debt to assets": debt_share,
            "Debt to equity": debt_share / equity_share,
            "Debt to EBITDA": debt_share / ((margin + 0.04) * turnover),
            "Interest cover": margin * turnover / interest,
            "Cash flow to debt": (return_on_assets + 0.04 + noise(0.02)) / debt_share,
            "Current ratio": current,
            "Quick ratio": current * random.uniform(0.5, 0.95, rows),
            "Sales growth": 0.05 + 0.09 * growth + noise(0.015),
            "Asset turnover": turnover,
            "Days receivable": np.exp(3.9 - 0.3 * pace + noise(0.2)),
            "Capex to sales": np.exp(-2.9 + 0.2 * growth + noise(0.3)),
            "Effective tax rate": 0.24 + noise(0.05),
        }
    ).round(4)
    ratios = ratios.mask(random.random(ratios.shape) < random.choice([0, 0.01, 0.05], ratios.shape[1]))
    labels = {
        "Firm": np.repeat([f"Synthetic {number + 1:04d}" for number in range(firms)], years),
        "Year": np.tile(np.arange(2021, 2021 + years), firms),
        "Sector": np.repeat(random.choice(SECTORS, firms), years),
        "Rating": np.where(random.random(rows) < 0.02, "NR", np.array(GRADES)[notches]),
    }
    ratios["Interest cover"] = ratios["Interest cover"].mask(random.random(rows) < 0.4 * (quality < -2.5))
    # Weak firms pay nothing. Among those that pay, the weaker ones strain to keep it up.
    pays = quality + random.normal(0, 1.5, rows) > -2
    ratios["Dividend payout"] = pays * np.exp(-1 - 0.05 * quality + random.normal(0, 0.4, rows)).round(4)
    return pd.concat([pd.DataFrame(labels), ratios], axis=1)


def build_sample() -> bytes:
    """Return the bytes of the sample workbook, which holds the synthetic firms and a note about them."""
    output = io.BytesIO()
    with pd.ExcelWriter(output, engine="xlsxwriter") as book:
        synthetic_ratings().to_excel(book, sheet_name="Synthetic firms", index=False, freeze_panes=(1, 1))
        book.sheets["Synthetic firms"].set_column(0, 20, 17)
        pd.DataFrame(ABOUT).to_excel(book, sheet_name="About", index=False, header=False)
    return output.getvalue()
