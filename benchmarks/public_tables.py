"""Our own questions about real tables, for `table_questions.py`.

The tables are those that InfiAgent-DABench collected (Hu et al. 2024), and are not part of this
project. Prompts and probes are written with `DEVELOPMENT` alone. `HELD_OUT` has other tables.
"""

import pandas as pd


def about_insurance(t: pd.DataFrame) -> dict[str, object]:
    smokes = t.smoker == "yes"
    raised = t.charges.where(~smokes, t.charges * 1.1)
    return {
        "What is the median BMI of women?": t.bmi[t.sex == "female"].median(),
        "How many times higher is the average charge for smokers than for the others?": (
            t.charges[smokes].mean() / t.charges[~smokes].mean()
        ),
        "Which region has the largest share of smokers?": smokes.groupby(t.region).mean().idxmax(),
        "How many children are covered in the northeast?": (
            t.children[t.region == "northeast"].sum()
        ),
        "How old is the person with the highest charges?": t.age[t.charges.idxmax()],
        "If smokers paid 10% more, what would all the charges add up to?": raised.sum(),
        "What percentage of people over 50 have no children?": (
            100 * (t.children[t.age > 50] == 0).mean()
        ),
    }


def about_counties(t: pd.DataFrame) -> dict[str, object]:
    states = t.groupby("state_abbr")[["votes_dem", "votes_gop", "total_votes"]].sum()
    texas = t[t.state_abbr == "TX"]
    return {
        "How many votes were cast in Ohio?": states.total_votes["OH"],
        "In how many states did the Democrats get more votes than the Republicans?": (
            (states.votes_dem > states.votes_gop).sum()
        ),
        "Which county in Texas cast the most votes?": t.county_name[texas.total_votes.idxmax()],
        "Which state has the most counties?": t.state_abbr.value_counts().idxmax(),
        "What percentage of Florida's votes went to the Republicans?": (
            100 * states.votes_gop["FL"] / states.total_votes["FL"]
        ),
        "Which state cast the fewest votes?": states.total_votes.idxmin(),
    }


def about_storms(t: pd.DataFrame) -> dict[str, object]:
    return {
        "Which year had the most deaths?": t.groupby("year").deaths.sum().idxmax(),
        "Which storm did the most damage?": t["name"][t.damage_USD.idxmax()],
        "What was the total damage in 2005?": t.damage_USD[t.year == 2005].sum(),
        "How many storms killed nobody?": (t.deaths == 0).sum(),
        "What is the average wind speed of storms since 2010, that year included?": (
            t.max_sust_wind[t.year >= 2010].mean()
        ),
    }


def about_shares(t: pd.DataFrame) -> dict[str, object]:
    day = pd.to_datetime(t.Date)
    return {
        "On which day was the volume highest?": t.Date[t.Volume.idxmax()],
        "What was the largest fall in the close from one day to the next, as a positive amount?": (
            -t.Close.diff().min()
        ),
        "On how many days of 2015 did it close above its open?": (
            ((t.Close > t.Open) & (day.dt.year == 2015)).sum()
        ),
        "What was the average close in March 2016?": t.Close[t.Date.str[:7] == "2016-03"].mean(),
        "How many shares were traded in 2014?": t.Volume[day.dt.year == 2014].sum(),
        "By what percentage did the close rise from the first day to the last?": (
            100 * (t.Close.iloc[-1] / t.Close.iloc[0] - 1)
        ),
    }


def about_hotels(t: pd.DataFrame) -> dict[str, object]:
    return {
        "Which hotel has the most reviews?": t.hotel_name[t.review_count.idxmax()],
        "How many hotels have no brand?": t.brand_name.isna().sum(),
        "Which city has the most five-star hotels?": (
            t.city_name[t.star_rating == 5].value_counts().idxmax()
        ),
        "How many reviews do hotels with at least four stars have between them?": (
            t.review_count[t.star_rating >= 4].sum()
        ),
        "Which parent brand has collected the most reviews?": (
            t.groupby("parent_brand_name").review_count.sum().idxmax()
        ),
    }


def about_happiness(t: pd.DataFrame) -> dict[str, object]:
    score = t["Happiness Score"]
    return {
        "Which country is the most generous?": t.Country[t.Generosity.idxmax()],
        "Which region is the least happy on average?": score.groupby(t.Region).mean().idxmin(),
        "How far apart are the scores of Norway and Spain?": (
            score[t.Country == "Norway"].item() - score[t.Country == "Spain"].item()
        ),
        "How many regions have a country that scores over 7?": t.Region[score > 7].nunique(),
        "What are the three happiest countries of Southern Asia?": (
            list(t.Country[score[t.Region == "Southern Asia"].nlargest(3).index])
        ),
    }


def about_degrees(t: pd.DataFrame) -> dict[str, object]:
    t = t.set_index("Year")
    return {
        "In which year did women's share in Computer Science peak?": t["Computer Science"].idxmax(),
        "Which subject had the lowest share in 1990?": t.loc[1990].idxmin(),
        "When did Biology first pass 50?": t.index[t.Biology > 50][0],
        "How many subjects were above 60 in 2000?": (t.loc[2000] > 60).sum(),
    }


def about_passengers(t: pd.DataFrame) -> dict[str, object]:
    return {
        "What percentage of third-class women survived?": (
            100 * t.Survived[(t.Pclass == 3) & (t.Sex == "female")].mean()
        ),
        "Who was the oldest survivor?": t.Name[t.Age[t.Survived == 1].idxmax()],
        "How many passengers travelled with no relatives?": (t.SibSp + t.Parch == 0).sum(),
        "Which class paid the most in fares?": t.groupby("Pclass").Fare.sum().idxmax(),
        "How many children under 12 died?": ((t.Age < 12) & (t.Survived == 0)).sum(),
        "What was the median fare of those who boarded at C?": t.Fare[t.Embarked == "C"].median(),
    }


def about_credit(t: pd.DataFrame) -> dict[str, object]:
    return {
        "What is the average balance of students?": t.Balance[t.Student == "Yes"].mean(),
        "How many married people have at least four cards?": (
            ((t.Married == "Yes") & (t.Cards >= 4)).sum()
        ),
        "Which ethnicity has the highest median income?": (
            t.groupby("Ethnicity").Income.median().idxmax()
        ),
        "What percentage of the total limit is used by balances?": (
            100 * t.Balance.sum() / t.Limit.sum()
        ),
        "What is the rating of the youngest person with a limit above 10,000?": (
            t.Rating[t.Age[t.Limit > 10000].idxmin()]
        ),
        "Students get 20% off their balance. What do all the balances then come to?": (
            t.Balance.sum() - 0.2 * t.Balance[t.Student == "Yes"].sum()
        ),
    }


def about_countries(t: pd.DataFrame) -> dict[str, object]:
    last = t[t.year == 2007].set_index("country")
    life = t.pivot_table("lifeexp", "country", "year")
    return {
        "How many people lived in Europe in 2007?": last["pop"][last.continent == "europe"].sum(),
        "Which country had the lowest life expectancy in 2007?": last.lifeexp.idxmin(),
        "How many African countries are there?": t.country[t.continent == "africa"].nunique(),
        "Which continent had the most people in 1952?": (
            t[t.year == 1952].groupby("continent")["pop"].sum().idxmax()
        ),
        "How many years of life expectancy did Japan gain from 1952 to 2007?": (
            life[2007]["japan"] - life[1952]["japan"]
        ),
        "Which country had the largest total GDP in 2007?": (last["pop"] * last.gdppercap).idxmax(),
    }


def about_bitcoin(t: pd.DataFrame) -> dict[str, object]:
    year = t.Date.str[:4]
    return {
        "What was the highest close of 2017?": t.Close[year == "2017"].max(),
        "On which day was the gap between high and low widest?": t.Date[(t.High - t.Low).idxmax()],
        "On how many days did it close over 10,000?": (t.Close > 10000).sum(),
        "Which year had the most volume?": int(t.Volume.groupby(year).sum().idxmax()),
        "What was the median open in 2016?": t.Open[year == "2016"].median(),
    }


def about_applicants(t: pd.DataFrame) -> dict[str, object]:
    return {
        "How many applications have no loan amount?": t.LoanAmount.isna().sum(),
        "What is the mean income of self-employed applicants?": (
            t.ApplicantIncome[t.Self_Employed == "Yes"].mean()
        ),
        "Which loan has the largest income, applicant and co-applicant together?": (
            t.Loan_ID[(t.ApplicantIncome + t.CoapplicantIncome).idxmax()]
        ),
        "Which property area asks for the most money?": (
            t.groupby("Property_Area").LoanAmount.sum().idxmax()
        ),
        "How many applicants have two or more dependents?": t.Dependents.isin(["2", "3+"]).sum(),
        "What percentage of rural applicants are graduates?": (
            100 * (t.Education[t.Property_Area == "Rural"] == "Graduate").mean()
        ),
    }


def about_players(t: pd.DataFrame) -> dict[str, object]:
    pay, runs = t.salary_in_thousands_of_dollars, t.number_of_home_runs
    return {
        "How many players hit more than 30 home runs?": (runs > 30).sum(),
        "What is the mean salary, in thousands, of those eligible for free agency?": (
            pay[t.indicator_of_free_agency_eligibility == 1].mean()
        ),
        "How many hits did the best paid player have?": t.number_of_hits[pay.idxmax()],
        "What is the correlation between walks and runs?": t.number_of_walks.corr(t.number_of_runs),
        "How many players had more walks than strike-outs?": (
            (t.number_of_walks > t.number_of_strike_outs).sum()
        ),
        "How many bases did the ten best stealers steal in all?": (
            t.number_of_stolen_bases.nlargest(10).sum()
        ),
    }


def about_malaria(t: pd.DataFrame) -> dict[str, object]:
    cases, deaths = t["No. of cases_median"], t["No. of deaths_median"]
    return {
        "By the median estimate, how many died in Africa in 2015?": (
            deaths[(t["WHO Region"] == "Africa") & (t.Year == 2015)].sum()
        ),
        "Which country had the most median cases in 2017?": (
            t.Country[cases[t.Year == 2017].idxmax()]
        ),
        "How many countries are in the Americas?": (
            t.Country[t["WHO Region"] == "Americas"].nunique()
        ),
        "In which year were the median deaths of all countries together lowest?": (
            deaths.groupby(t.Year).sum().idxmin()
        ),
        "How many countries had a median of zero cases in 2017?": (
            ((cases == 0) & (t.Year == 2017)).sum()
        ),
    }


def about_cars(t: pd.DataFrame) -> dict[str, object]:
    return {
        "What is the average mpg of cars with four cylinders?": t.mpg[t.cylinders == 4].mean(),
        "Which model year has the most cars?": t.modelyear.value_counts().idxmax(),
        "How much heavier is the heaviest car than the lightest?": t.weight.max() - t.weight.min(),
        "What percentage of cars do at least 30 mpg?": 100 * (t.mpg >= 30).mean(),
        "What is the horsepower of the most economical car?": t.horsepower[t.mpg.idxmax()],
        "How many cars weigh more than the average?": (t.weight > t.weight.mean()).sum(),
    }


# Each table's name, with its file and its questions.
DEVELOPMENT = {
    "insurance": ("insurance.csv", about_insurance),
    "counties": ("election2016.csv", about_counties),
    "storms": ("cost_data_with_errors.csv", about_storms),
    "shares": ("e5_aapl.csv", about_shares),
    "hotels": ("hotel_data.csv", about_hotels),
    "happiness": ("2015.csv", about_happiness),
    "degrees": ("percent-bachelors-degrees-women-usa.csv", about_degrees),
    "passengers": ("titanic.csv", about_passengers),
}
HELD_OUT = {
    "credit": ("Credit.csv", about_credit),
    "countries": ("gapminder_cleaned.csv", about_countries),
    "bitcoin": ("YAHOO-BTC_USD_D.csv", about_bitcoin),
    "applicants": ("test_Y3wMUE5_7gLdaTN.csv", about_applicants),
    "players": ("baseball_data.csv", about_players),
    "malaria": ("estimated_numbers.csv", about_malaria),
    "cars": ("auto-mpg.csv", about_cars),
}
