import { request } from "../../shared/api";
import { Tabs } from "../../shared/controls";
import { Empty, Loaded } from "../../shared/notices";
import { useResource } from "../../shared/resource";
import { urlParam } from "../../shared/url";
import { Page } from "../layout";
import { type Feed, path } from "../server";
import { FeedSelect, WithFeed } from "../WithFeed";
import { AnswerForm } from "./AnswerForm";
import { Editor } from "./Editor";
import type { Questionnaire } from "./questions";
import { Results } from "./Results";

const tabParam = urlParam("tab");

export function QuestionnairePage() {
  return <WithFeed need="either">{(feed) => <FeedQuestionnaire feed={feed} />}</WithFeed>;
}

function FeedQuestionnaire({ feed }: { feed: Feed }) {
  const loaded = useResource(
    (signal) => request<Questionnaire>(path`/feeds/${feed.name}/questionnaire`, { signal }),
    [],
  );
  const tabs: [string, string][] = [];
  if (feed.can_write) tabs.push(["answer", "Answer"]);
  if (feed.can_read) tabs.push(["results", "Results"]);
  if (feed.role === "owner") tabs.push(["edit", "Edit"]);
  const [tab] = tabs.find(([name]) => name === tabParam.value) ?? tabs[0]!;

  // The forms are only hidden, so that a look at another tab loses nothing that was typed.
  function content(questionnaire: Questionnaire) {
    const { questions } = questionnaire;
    const asks = questions.length > 0;
    return (
      <>
        {!asks && tab !== "edit" && (
          <Empty title="This feed asks no questions">{feed.role === "owner" && "Add some under Edit."}</Empty>
        )}
        <div hidden={tab !== "answer"}>
          {asks && feed.can_write && (
            <AnswerForm key={JSON.stringify(questions)} feed={feed} questions={questions} />
          )}
        </div>
        {tab === "results" && <Results feed={feed} questions={questions} />}
        <div hidden={tab !== "edit"}>
          {feed.role === "owner" && (
            <Editor feed={feed} questionnaire={questionnaire} onSaved={loaded.reload} />
          )}
        </div>
      </>
    );
  }
  return (
    <Page narrow title={loaded.data?.title || "Questionnaire"}>
      <div class="row fields filters">
        <FeedSelect feed={feed} need="either" />
      </div>
      <div class="stack">
        <Tabs label="Questionnaire" value={tab} options={tabs} onChange={tabParam.set}>
          <Loaded from={loaded}>{content}</Loaded>
        </Tabs>
      </div>
    </Page>
  );
}
