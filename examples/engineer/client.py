import os

from openai import OpenAI

client = OpenAI(base_url=os.environ["SERVICE"] + "/v1", api_key=os.environ["WORKINGS_TOKEN"])
reply = client.chat.completions.create(
    model="workings", messages=[{"role": "user", "content": "What is 17.5% of 2,348?"}]
)
print(reply.choices[0].message.content)
