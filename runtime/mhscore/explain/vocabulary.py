"""Words that interpret a quote. None names a person, place, means, event, number or length of time."""

INTERPRETING = """
ability able absence accompanied accordingly actively addressed affected aimed all allude already always amount anticipation
apparent aspect assessed assessment associated attitude aware awareness based become becoming behavior beliefs believe belong beyond
bring broad called capable careful carry case cause causing challenge challenging characteristic characterized choice circumstances
classic clearly clinical closely combined comes coming common commonly communicate compared complete concept concern concerning
conclusion condition confirm connected connection consequence consideration considered consistent consistently constantly contain
contemplation context continuous contribute contributing controlling conveying coping could create critical crucial daily dealing
deep deeply define definite degree demonstrate denote depict described describing description desire despite detail develop
different difficult difficulties difficulty direct directly disclosure discomfort due easily effect effort either elevated
emotion emotional emotionally emphasise emphasize engage engaging enough ensure entire especially essential evaluation evident evoke
exactly example exist expectation experience experienced explain explicit explicitly expression extent extreme extremely face facing
fact factor feature find finding focus following form frequently fully functioning further general generally getting give go going
greater hallmark hard healthcare heightened here highlight highlighting hint hold idea identify illustrate image imagery immediate
impact implication implies imply implying important inability include increase increased increasing increasingly indicated
indication indicative indicator information instance intense intensity interfere interpreted involve involving issue itself just
keep key kind known lack language later lead leading let likelihood likely linked longing look looking main maintain major make
making manage managing manifest manner many marker meaning meant mental mention mentioned metaphor metaphorical might mind mindset
monitored monitoring more most much must nature necessary need negative negatively note noted notable notion occur occurred
occurring offer often one ones only order other others overall overwhelmed overwhelming particular particularly pattern people
perceive perception persistent persistently personal perspective pervasive phrase phrasing physical point portray pose positive
possibility possible possibly potential potentially preoccupation preoccupied presence present previous prior problem process
professional profound prolonged promptly provide put quality quite quote raise rather reach reaction real reason reasons
recognise recognize recurrent recurring refer reference referring reflect reflecting regular relate related relevant remain
repeatedly repetitive represent require requiring respond response result resulting reveal reviewed safety same see seem seen
sentence serious seriously severe severity shown significant significantly signifies signify signal similar simple simply since
situation some something source speak speaker specific specifically start state statement stating stay strong strongly struggle
subject suffer suffering suggestion suggestive support sustained symbolize symptom take taken taking team tell tendency term
therefore thing things think through thus toward towards trait tries try trying type typical typically unable unclear under
underlying understand understanding use used using usually value various view voice warning warrant way well whether whole widespread
within word words worsening worth yet
afloat afraid agitation anguish anxious apathy apprehension burden burnout despair desperation detachment disinterest distress
distressed distressing dread emptiness enjoy enjoyment enthusiasm excitement exhausted exhaustion fatigue fear fearful frustration
gloom guilt helpless helplessness hope insomnia irritability isolation joy lonely loneliness lose losing loss lost motivation
nervous pain painful pleasure powerless pressure restless restlessness sad sadness self esteem shame strain tense tension tired
inflicted troubled uncertainty uneasy unhappiness unhappy unworthy upset wellbeing worried worries worthless
"""
