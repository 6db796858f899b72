"""Tables with dozens of columns, and an analyst's questions about them, for table_questions.py.

The tables are drawn from a seed. The questions and their programs are model-written. Those about
`staff` and `sales` are for developing prompts, and those about `loans` only for measuring.
"""

import numpy as np
import pandas as pd


class Draw:
    """Columns of one length."""

    def __init__(self, seed: int, rows: int) -> None:
        self.random, self.rows = np.random.default_rng(seed), rows

    def ids(self, prefix: str) -> list[str]:
        return [f"{prefix}{1000 + n}" for n in range(self.rows)]

    def whole(self, low: int, high: int) -> np.ndarray:
        return self.random.integers(low, high + 1, self.rows)

    def real(self, mean: float, places: int = 2, missing: float = 0) -> np.ndarray:
        numbers = self.random.gamma(4, mean / 4, self.rows).round(places)
        return np.where(self.random.random(self.rows) < missing, np.nan, numbers)

    def one_of(self, texts: str) -> np.ndarray:
        return self.random.choice(texts.split("|"), self.rows)

    def dates(self, first: str, days: int) -> pd.DatetimeIndex:
        return pd.Timestamp(first) + pd.to_timedelta(self.whole(0, days), "D")


def staff() -> pd.DataFrame:
    draw = Draw(1, 900)
    scores = ("JobSatisfaction", "EnvironmentSatisfaction", "WorkLifeBalance", "PerformanceRating")
    years = ("YearsAtCompany", "YearsInRole", "YearsSincePromotion", "YearsWithManager")
    return pd.DataFrame(
        {
            "EmployeeID": draw.ids("E"),
            "Age": draw.whole(19, 64),
            "Gender": draw.one_of("F|M"),
            "MaritalStatus": draw.one_of("Single|Married|Divorced"),
            "Department": draw.one_of("Sales|R&D|Finance|Human Resources|Support"),
            "JobRole": draw.one_of("Analyst|Manager|Engineer|Director|Clerk|Technician"),
            "JobLevel": draw.whole(1, 5),
            "Office": draw.one_of("Lyon|Porto|Graz|Turku"),
            "HireDate": draw.dates("2012-01-01", 4700),
            "Attrition": draw.one_of("Yes|No|No|No|No"),
            "OverTime": draw.one_of("Yes|No|No"),
            "BusinessTravel": draw.one_of("Non-Travel|Travel_Rarely|Travel_Frequently"),
            "EducationField": draw.one_of("Medical|Marketing|Life Sciences|Technical|Other"),
            "MonthlyIncome": draw.real(5200),
            "HourlyRate": draw.whole(30, 100),
            "Bonus": draw.real(1800, missing=0.15),
            "PercentSalaryHike": draw.whole(0, 22),
            "StockOptionLevel": draw.whole(0, 3),
            "DistanceFromHome": draw.real(11, 1),
            "TrainingHours": draw.real(20, 1, missing=0.05),
            "SickDays": draw.whole(0, 18),
            "Remote": draw.whole(0, 1),
            "NumCompaniesWorked": draw.whole(0, 8),
            **{name: draw.whole(1, 4) for name in scores},
            **{name: draw.whole(0, 14) for name in years},
        }
    )


def sales() -> pd.DataFrame:
    draw = Draw(2, 1500)
    ordered = draw.dates("2023-01-01", 729)
    return pd.DataFrame(
        {
            "Row ID": range(1, 1501),
            "Order ID": [f"SO-{n}" for n in draw.whole(5000, 5799)],
            "Order Date": ordered,
            "Ship Date": ordered + pd.to_timedelta(draw.whole(0, 9), "D"),
            "Ship Mode": draw.one_of("Standard|Express|Same Day"),
            "Customer ID": [f"C-{n}" for n in draw.whole(100, 339)],
            "Segment": draw.one_of("Consumer|Corporate|Home Office"),
            "Country": draw.one_of("DE|FR|ES|IT|NL"),
            "Region": draw.one_of("North|South|East|West"),
            "Channel": draw.one_of("web|phone|store"),
            "Sales Rep": draw.one_of("Rep A|Rep B|Rep C|Rep D|Rep E|Rep F"),
            "Category": draw.one_of("Furniture|Office Supplies|Technology"),
            "Sub-Category": draw.one_of("Chairs|Desks|Paper|Binders|Phones|Printers|Labels"),
            "Quantity": draw.whole(1, 14),
            "Unit Price": draw.real(80),
            "Discount": draw.whole(0, 4) / 10,
            "Sales": draw.real(480),
            "Profit": (draw.real(120) - 70).round(2),
            "Shipping Cost": draw.real(14),
            "Weight (kg)": draw.real(6, 1, missing=0.04),
            "Returned": draw.one_of("True|False|False|False|False|False") == "True",
            "Priority": draw.one_of("Low|Medium|High|Critical"),
            "Payment": draw.one_of("card|invoice|cash"),
            "Review Score": draw.whole(1, 5),
        }
    )


def loans() -> pd.DataFrame:
    draw = Draw(3, 2000)
    issued = draw.dates("2021-01-01", 1094)
    counts = ("open_accounts", "total_accounts", "delinquencies_2y", "inquiries_6m", "dependents")
    amounts = ("revolving_balance", "credit_limit", "total_paid", "interest_paid", "late_fees")
    return pd.DataFrame(
        {
            "loan_id": draw.ids("L"),
            "borrower_id": [f"B{n}" for n in draw.whole(1, 1400)],
            "issue_date": issued,
            "first_payment_date": issued + pd.to_timedelta(draw.whole(20, 60), "D"),
            "loan_amount": draw.real(14000),
            "funded_amount": draw.real(13000),
            "term_months": draw.whole(1, 5) * 12,
            "interest_rate": draw.real(11),
            "installment": draw.real(420),
            "grade": draw.one_of("A|B|C|D|E"),
            "purpose": draw.one_of("car|credit_card|home_improvement|medical|small_business"),
            "status": draw.one_of("Current|Current|Fully Paid|Fully Paid|Late|Charged Off"),
            "application_type": draw.one_of("Individual|Individual|Joint"),
            "channel": draw.one_of("branch|online|broker"),
            "state": draw.one_of("CA|TX|NY|FL|IL|OH|WA|GA"),
            "officer": [f"Officer {n}" for n in draw.whole(1, 25)],
            "home_ownership": draw.one_of("RENT|OWN|MORTGAGE"),
            "income_verified": draw.one_of("Y|N"),
            "annual_income": draw.real(68000, missing=0.06),
            "employment_years": draw.real(7, 0, missing=0.1),
            "borrower_age": draw.whole(21, 75),
            "credit_score": draw.whole(560, 840),
            "debt_to_income": draw.real(18),
            "utilisation_pct": draw.real(40, 1),
            "autopay": draw.whole(0, 1),
            "collateral_value": draw.real(20000, missing=0.5),
            **{name: draw.whole(0, 9) for name in counts},
            **{name: draw.real(4000) for name in amounts},
        }
    )


def about_staff(t: pd.DataFrame) -> dict[str, object]:
    left, income = t.Attrition == "Yes", t.MonthlyIncome
    low, high = income.quantile([0.25, 0.75])
    return {
        "What percentage of employees who work overtime have left?": (
            100 * left[t.OverTime == "Yes"].mean()
        ),
        "Which department has the highest attrition rate?": (
            left.groupby(t.Department).mean().idxmax()
        ),
        "How much more do women earn a month than men, on average?": (
            income[t.Gender == "F"].mean() - income[t.Gender == "M"].mean()
        ),
        "What is the correlation between age and monthly income?": t.Age.corr(income),
        "How many people hired in 2020 or later are managers or directors?": (
            (t.HireDate.dt.year >= 2020) & t.JobRole.isin(["Manager", "Director"])
        ).sum(),
        "What is the yearly payroll of the Porto office?": 12 * income[t.Office == "Porto"].sum(),
        "How many monthly incomes are outliers by the 1.5 IQR rule?": (
            ~income.between(low - 1.5 * (high - low), high + 1.5 * (high - low))
        ).sum(),
        "How many engineers have no bonus recorded?": t.Bonus[t.JobRole == "Engineer"].isna().sum(),
        "Who is the best paid person in Finance?": (
            t.EmployeeID[income[t.Department == "Finance"].idxmax()]
        ),
        "How many remote employees earn more than the company's median?": (
            (t.Remote == 1) & (income > income.median())
        ).sum(),
        "What is the mean distance from home of those who travel frequently?": (
            t.DistanceFromHome[t.BusinessTravel == "Travel_Frequently"].mean()
        ),
        "What is the average height of the staff?": None,
    }


def about_sales(t: pd.DataFrame) -> dict[str, object]:
    day, sold = t["Order Date"], t.Sales
    yearly, by_kind = sold.groupby(day.dt.year).sum(), t.groupby("Sub-Category")
    return {
        "By what percentage did sales change from 2023 to 2024?": (
            100 * (yearly[2024] / yearly[2023] - 1)
        ),
        "How many orders came from Germany?": t["Order ID"][t.Country == "DE"].nunique(),
        "What share of sales, in percent, comes from Technology?": (
            100 * sold[t.Category == "Technology"].sum() / sold.sum()
        ),
        "On average, how many days does Express take to ship?": (
            (t["Ship Date"] - day).dt.days[t["Ship Mode"] == "Express"].mean()
        ),
        "Which sub-category has the best profit margin?": (
            (by_kind.Profit.sum() / by_kind.Sales.sum()).idxmax()
        ),
        "What were the sales in Q3 2024, leaving out returns?": (
            sold[(day.dt.to_period("Q") == "2024Q3") & ~t.Returned].sum()
        ),
        "How many customers have spent more than 4,000 in all?": (
            (sold.groupby(t["Customer ID"]).sum() > 4000).sum()
        ),
        "Which three sales reps made the most profit?": (
            list(t.groupby("Sales Rep").Profit.sum().nlargest(3).index)
        ),
        "What is the average order value?": sold.groupby(t["Order ID"]).sum().mean(),
        "What were the sales of the best month?": sold.groupby(day.dt.to_period("M")).sum().max(),
        "If shipping cost double for Same Day, what would the total shipping cost be?": (
            (t["Shipping Cost"] * np.where(t["Ship Mode"] == "Same Day", 2, 1)).sum()
        ),
        "How many rows lost money?": (t.Profit < 0).sum(),
    }


def about_loans(t: pd.DataFrame) -> dict[str, object]:
    amount, year, lost = t.loan_amount, t.issue_date.dt.year, t.status == "Charged Off"
    return {
        "What is the total loan amount in Texas?": amount[t.state == "TX"].sum(),
        "What is the median credit score of renters?": (
            t.credit_score[t.home_ownership == "RENT"].median()
        ),
        "How many loans have no annual income recorded?": t.annual_income.isna().sum(),
        "Which purpose has the highest average interest rate?": (
            t.groupby("purpose").interest_rate.mean().idxmax()
        ),
        "What percentage of grade E loans were charged off?": 100 * lost[t.grade == "E"].mean(),
        "How many borrowers have more than one loan?": (t.borrower_id.value_counts() > 1).sum(),
        "How many 60-month loans were issued online in 2022?": (
            (t.term_months == 60) & (t.channel == "online") & (year == 2022)
        ).sum(),
        "What is the average interest rate, weighted by loan amount?": (
            np.average(t.interest_rate, weights=amount)
        ),
        "What is the standard deviation of debt to income for joint applications?": (
            t.debt_to_income[t.application_type == "Joint"].std()
        ),
        "In which year was the most money funded?": t.funded_amount.groupby(year).sum().idxmax(),
        "Which loan has the largest installment?": t.loan_id[t.installment.idxmax()],
        "What is the 90th percentile of the revolving balance?": t.revolving_balance.quantile(0.9),
        "How many loans are larger than their collateral?": (amount > t.collateral_value).sum(),
        "What is the longest wait, in days, from issue to first payment?": (
            (t.first_payment_date - t.issue_date).dt.days.max()
        ),
        "What do the ten largest medical loans add up to?": (
            amount[t.purpose == "medical"].nlargest(10).sum()
        ),
        "Which state has the lowest share of late loans?": (
            (t.status == "Late").groupby(t.state).mean().idxmin()
        ),
        "How much interest and late fees together did borrowers under 30 pay?": (
            (t.interest_paid + t.late_fees)[t.borrower_age < 30].sum()
        ),
        "How many more loans were issued in 2023 than in 2021?": (
            (year == 2023).sum() - (year == 2021).sum()
        ),
        "What is the mean loan amount for verified borrowers who are on autopay?": (
            amount[(t.income_verified == "Y") & (t.autopay == 1)].mean()
        ),
    }
