"""Words that interpret a quote. None names a person, place, means, event, number or length of time."""

INTERPRETING = """
ability able absence accompanied accordingly actively addressed affected afloat afraid agitation aimed all allude already always
amount anguish anticipation anxious apathy apparent apprehension aspect assessed assessment associated attitude aware awareness
based become becoming behavior beliefs believe belong beyond bring broad burden burnout called capable careful carry case cause
causing challenge challenging characteristic characterized choice circumstances classic clearly clinical closely combined comes
coming common commonly communicate compared complete concept concern concerning conclusion condition confirm connected
connection consequence consideration considered consistent consistently constantly contain contemplation context continuous
contribute contributing controlling conveying coping could create critical crucial daily dealing deep deeply define definite
degree demonstrate denote depict described describing description desire despair desperation despite detachment detail develop
different difficult difficulties difficulty direct directly disclosure discomfort disinterest distress distressed distressing
dread due easily effect effort either elevated emotion emotional emotionally emphasise emphasize emptiness engage engaging enjoy
enjoyment enough ensure enthusiasm entire especially essential esteem evaluation evident evoke exactly example excitement
exhausted exhaustion exist expectation experience experienced explain explicit explicitly expression extent extreme extremely
face facing fact factor fatigue fear fearful feature find finding focus following form frequently frustration fully functioning
further general generally getting give gloom go going greater guilt hallmark hard healthcare heightened helpless helplessness
here highlight highlighting hint hold hope idea identify illustrate image imagery immediate impact implication implies imply
implying important inability include increase increased increasing increasingly indicated indication indicative indicator
inflicted information insomnia instance intense intensity interfere interpreted involve involving irritability isolation issue
itself joy just keep key kind known lack language later lead leading let likelihood likely linked loneliness lonely longing look
looking lose losing loss lost main maintain major make making manage managing manifest manner many marker meaning meant mental
mention mentioned metaphor metaphorical might mind mindset monitored monitoring more most motivation much must nature necessary
need negative negatively nervous notable note noted notion occur occurred occurring offer often one ones only order other others
overall overwhelmed overwhelming pain painful particular particularly pattern people perceive perception persistent persistently
personal perspective pervasive phrase phrasing physical pleasure point portray pose positive possibility possible possibly
potential potentially powerless preoccupation preoccupied presence present pressure previous prior problem process professional
profound prolonged promptly provide put quality quite quote raise rather reach reaction real reason reasons recognise recognize
recurrent recurring refer reference referring reflect reflecting regular relate related relevant remain repeatedly repetitive
represent require requiring respond response restless restlessness result resulting reveal reviewed sad sadness safety same see
seem seen self sentence serious seriously severe severity shame shown signal significant significantly signifies signify similar
simple simply since situation some something source speak speaker specific specifically start state statement stating stay
strain strong strongly struggle subject suffer suffering suggestion suggestive support sustained symbolize symptom take taken
taking team tell tendency tense tension term therefore thing things think through thus tired toward towards trait tries troubled
try trying type typical typically unable uncertainty unclear under underlying understand understanding uneasy unhappiness
unhappy unworthy upset use used using usually value various view voice warning warrant way well wellbeing whether whole
widespread within word words worried worries worsening worth worthless yet
"""
